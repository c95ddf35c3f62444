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
    complements: "Goes well with",
    alternatives: "Alternatives",
    "best-sellers": "Best sellers",
    trending: "Trending now",
  };
  const PASSED_ON = ["item", "k", "using", "across", "price", "category", "min-price", "max-price"];
  const LISTS = { items: "item", exclude: "exclude", where: "where" }; // attribute: parameter
  const PROPERTIES = ["item", ...Object.keys(LISTS)];

  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block; }
    :host([hidden]) { display: none; }
    h2 { margin: 1em 0 0.6em; font-size: 1.2em; }
    ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(10em, 1fr)); gap: 0.8em; margin: 0; padding: 0; }
    li { display: flex; flex-direction: column; gap: 0.3em; padding: 0.8em; border: 1px solid #8884; border-radius: 0.5em; }
    li, h2 { overflow-wrap: anywhere; }
    a { color: inherit; }
    [part=image] { display: block; width: 100%; margin-bottom: 0.5em; aspect-ratio: 1; object-fit: contain; }
    [part=price] { margin-top: auto; font-weight: 600; }
    span[part=image] { background: #8881; }
    button { font: inherit; }
    ul + button { margin-top: 1em; }
    [part=reason], [part=label] { font-size: 0.8em; opacity: 0.75; }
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

  /** Where variants are merged, `id` is the parent's, which no cart can hold. */
  function toBuy(product) {
    return product.variant ?? product.id;
  }

  function warn(text) {
    console.warn(`basket-widget: ${text}`);
  }

  class BasketWidget extends HTMLElement {
    static observedAttributes = ["lookup", ...PASSED_ON, ...Object.keys(LISTS)];
    #root = this.attachShadow({ mode: "open" });
    #changes = 0;

    static {
      for (const name of PROPERTIES) {
        Object.defineProperty(this.prototype, name, {
          get() {
            return name in LISTS ? this.#list(name) : this.getAttribute(name);
          },
          set(value) {
            if (value == null) this.removeAttribute(name);
            else this.setAttribute(name, Array.isArray(value) ? JSON.stringify(value) : value);
          },
        });
      }
    }

    connectedCallback() {
      // A property that the page set before this script ran hides the class's own.
      for (const name of PROPERTIES.filter((each) => Object.hasOwn(this, each))) {
        const value = this[name];
        delete this[name];
        this[name] = value;
      }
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
        const reply = await this.#ask();
        if (change !== this.#changes) return;
        if (reply.advice) warn(reply.advice);
        this.#root.replaceChildren(...this.#view(reply));
        this.#send("basket-loaded", reply);
      } catch (error) {
        if (change === this.#changes) this.#root.replaceChildren();
        warn(error.message);
      }
    }

    async #ask() {
      const response = await fetch(this.#address()).catch(() => {
        throw new Error(`No answer from ${service}. Is it running, with --allow-origin ${location.origin}?`);
      });
      if (response.ok) return response.json();
      const { detail = `The service answered ${response.status}.`, parameter } = await response.json().catch(() => ({}));
      const name = parameter?.match(/^\w*/)[0].replace("_", "-");
      const attribute = name === "item" && this.hasAttribute("items") ? "items" : name;
      throw new Error(attribute ? `Check the attribute ${attribute}. ${detail}` : detail);
    }

    #address() {
      if (!Object.hasOwn(HEADINGS, this.#lookup)) {
        throw new Error(`Check the attribute lookup. It is one of ${Object.keys(HEADINGS).join(", ")}.`);
      }
      const url = new URL(`v1/${this.#lookup}`, service);
      for (const name of PASSED_ON.filter((each) => this.hasAttribute(each))) {
        url.searchParams.append(name.replace("-", "_"), this.getAttribute(name));
      }
      for (const [name, parameter] of Object.entries(LISTS)) {
        this.#list(name).forEach((value) => url.searchParams.append(parameter, value));
      }
      return url;
    }

    /** A JSON list, or one value. Only the service can tell whether "A,B" is one id or two. */
    #list(name) {
      const text = this.getAttribute(name)?.trim();
      if (!text?.startsWith("[")) return text ? [text] : [];
      try {
        return JSON.parse(text);
      } catch {
        throw new Error(`Check the attribute ${name}. A list is JSON, as in ${name}='["A", "B"]'.`);
      }
    }

    #send(name, detail) {
      this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
    }

    #view({ recommendations, fallback, item, total_price: total }) {
      if (!recommendations.length) return [];
      const heading = this.getAttribute("heading") ?? this.#usualHeading(recommendations, fallback);
      const products = item ? [item, ...recommendations] : recommendations;
      const totalLabel = this.getAttribute("total-label") ?? "Total price:";
      const money = this.#money();
      const look = { item, money, pictured: products.some((product) => webAddress(product.image)) };
      return [
        heading && el("h2", "heading", {}, heading),
        el("ul", "list", {}, ...products.map((product) => this.#card(product, look))),
        total != null && el("p", "total", {}, `${totalLabel} ${money.format(total)}`),
        item && this.#addButton(products.filter((product) => product.available !== false)),
      ].filter(Boolean);
    }

    /** It must not claim purchases for a list that mostly rests on the products' descriptions. */
    #usualHeading(recommendations, fallback) {
      const lookalikes = recommendations.filter((product) => product.kind === "content");
      if (fallback && this.#lookup === "alternatives") return "You may also like";
      if (2 * lookalikes.length > recommendations.length) return "You may also like";
      return HEADINGS[fallback ? "best-sellers" : this.#lookup];
    }

    #card(product, { item, money, pictured }) {
      const pattern = this.getAttribute("link");
      const href = webAddress(pattern ? pattern.replaceAll("{id}", encodeURIComponent(toBuy(product))) : product.url);
      const src = webAddress(product.image);
      const picture = src ? el("img", "image", { src, alt: "", loading: "lazy" }) : pictured && el("span", "image", {});
      const face = [picture, product.name || String(toBuy(product))];
      const label = product === item && this.#itemLabel(item);
      return el(
        "li",
        "product",
        {},
        href ? el("a", "name", { href }, ...face) : el("span", "name", {}, ...face),
        label && el("span", "label", {}, label),
        this.hasAttribute("reasons") && product.reason && el("span", "reason", {}, product.reason),
        product.price != null && el("span", "price", {}, money.format(product.price)),
        !item && this.#addButton([product]),
      );
    }

    #itemLabel({ available }) {
      if (available === false) return this.getAttribute("unavailable-label") ?? "This item is unavailable";
      return this.getAttribute("item-label") ?? "This item";
    }

    #addButton(products) {
      const label = this.getAttribute("add-label");
      const onclick = () => this.#send("basket-add", { items: products.map(toBuy) });
      return label && el("button", "add", { type: "button", onclick }, label);
    }

    #money() {
      const currency = this.getAttribute("currency");
      const language = this.closest("[lang]")?.lang.replace("_", "-") || undefined;
      const plain = { minimumFractionDigits: 2 };
      try {
        return new Intl.NumberFormat(language, currency ? { style: "currency", currency } : plain);
      } catch (error) {
        warn(`Check the attribute currency, a code such as EUR, and the page's lang. ${error.message}`);
        return new Intl.NumberFormat(undefined, plain);
      }
    }
  }

  customElements.define("basket-widget", BasketWidget);
})();
