/* Recommendations on a shop's page:
 *
 *   <script src="https://recs.shop.example/widget.js" defer></script>
 *   <basket-widget lookup="bought-together" item="22697" currency="GBP" link="/products/{id}"></basket-widget>
 *
 * The element stays empty when there is nothing to show or the service cannot be reached. Product text is
 * only ever set as text, and only http and https addresses become links or images.
 */
(() => {
  if (customElements.get("basket-widget")) return;
  const service = new URL(".", document.currentScript.src);

  const HEADINGS = {
    "bought-together": "Frequently bought together",
    "also-bought": "Customers also bought",
    cart: "Goes well with your cart",
    alternatives: "Others also viewed",
    "best-sellers": "Best sellers",
    trending: "Trending now",
  };
  const PASSED_ON = ["item", "k", "using", "category", "min-price", "max-price"];
  const JSON_LISTS = { items: "item", exclude: "exclude" };

  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block; }
    :host([hidden]) { display: none; }
    h2 { margin: 1em 0 0.6em; font-size: 1.2em; }
    ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(10em, 1fr)); gap: 0.8em; margin: 0; padding: 0; }
    li { display: flex; flex-direction: column; gap: 0.3em; padding: 0.8em; border: 1px solid #8884; border-radius: 0.5em; }
    li, h2 { overflow-wrap: anywhere; }
    a { color: inherit; }
    img { display: block; width: 100%; margin-bottom: 0.5em; aspect-ratio: 1; object-fit: contain; }
    [part=price] { margin-top: auto; font-weight: 600; }
    [part=reason] { font-size: 0.8em; opacity: 0.75; }
    [part=total] { font-weight: 600; }
  `);

  function el(tag, part, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.setAttribute("part", part);
    element.append(...children.filter(Boolean));
    return element;
  }

  function webAddress(text) {
    try {
      const url = text && new URL(text, document.baseURI);
      return /^https?:$/.test(url?.protocol) ? url.href : null;
    } catch {
      return null;
    }
  }

  class BasketWidget extends HTMLElement {
    static observedAttributes = ["lookup", ...PASSED_ON, ...Object.keys(JSON_LISTS)];
    #root = this.attachShadow({ mode: "open" });
    #changes = 0;

    connectedCallback() {
      this.#root.adoptedStyleSheets = [style];
      this.#refresh();
    }

    attributeChangedCallback() {
      this.#refresh();
    }

    get #lookup() {
      return this.getAttribute("lookup") ?? "also-bought";
    }

    async #refresh() {
      const change = ++this.#changes;
      await null; // attributes that are set together make one request
      if (change !== this.#changes || !this.isConnected) return;
      try {
        const response = await fetch(this.#address());
        const reply = await response.json();
        if (change !== this.#changes) return;
        if (!response.ok) throw new Error(reply.detail);
        this.#root.replaceChildren(...this.#view(reply));
        this.dispatchEvent(new CustomEvent("basket-loaded", { detail: reply, bubbles: true }));
      } catch (error) {
        if (change === this.#changes) this.#root.replaceChildren();
        console.warn(`basket-widget: ${error.message} (Was the service started with --allow-origin ${location.origin}?)`);
      }
    }

    #address() {
      const url = new URL(`v1/${encodeURIComponent(this.#lookup)}`, service);
      for (const name of PASSED_ON.filter((each) => this.hasAttribute(each))) {
        url.searchParams.append(name.replace("-", "_"), this.getAttribute(name));
      }
      for (const [name, parameter] of Object.entries(JSON_LISTS)) {
        JSON.parse(this.getAttribute(name) || "[]").forEach((id) => url.searchParams.append(parameter, id));
      }
      return url;
    }

    #view({ recommendations, fallback, item, total_price: total }) {
      if (!recommendations.length) return [];
      const heading = this.getAttribute("heading") ?? HEADINGS[fallback ? "best-sellers" : this.#lookup];
      const products = item ? [item, ...recommendations] : recommendations;
      const totalLabel = this.getAttribute("total-label") ?? "Total price:";
      return [
        heading && el("h2", "heading", {}, heading),
        el("ul", "list", {}, ...products.map((product) => this.#card(product))),
        total != null && el("p", "total", {}, `${totalLabel} ${this.#money(total)}`),
      ].filter(Boolean);
    }

    #card(product) {
      const pattern = this.getAttribute("link");
      const href = webAddress(pattern ? pattern.replaceAll("{id}", encodeURIComponent(product.id)) : product.url);
      const src = webAddress(product.image);
      const face = [src && el("img", "image", { src, alt: "", loading: "lazy" }), product.name || String(product.id)];
      return el(
        "li",
        "product",
        {},
        href ? el("a", "name", { href }, ...face) : el("span", "name", {}, ...face),
        this.hasAttribute("reasons") && product.reason && el("span", "reason", {}, product.reason),
        product.price != null && el("span", "price", {}, this.#money(product.price)),
      );
    }

    #money(amount) {
      const currency = this.getAttribute("currency");
      const format = currency ? { style: "currency", currency } : { minimumFractionDigits: 2 };
      return amount.toLocaleString(this.closest("[lang]")?.lang.replace("_", "-") || undefined, format);
    }
  }

  customElements.define("basket-widget", BasketWidget);
})();
