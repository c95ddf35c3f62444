/* Recommendations on a shop's page:
 *
 *   <script src="https://recs.shop.example/widget.js" async></script>
 *   <basket-widget lookup="bought-together" item="22697" currency="GBP" link="/products/{id}"></basket-widget>
 *
 * The element stays empty when there is nothing to show or the service cannot be reached. Product text is
 * only ever set as text, and only http and https addresses become links or images. Nothing is stored or
 * reported unless the page has <html data-basket-consent="granted">.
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
  const LOOK = ["currency", "heading", "link", "reasons", "add-label", "total-label", "item-label", "unavailable-label"];
  const PROPERTIES = ["item", "currency", "heading", ...Object.keys(LISTS)];
  const TIMEOUT_MS = 4000;

  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block; width: 100%; min-width: 0; }
    :host([hidden]) { display: none; }
    * { box-sizing: border-box; }
    section { container-type: inline-size; margin-block: 1.2em; line-height: 1.3; }
    section[aria-busy] { opacity: 0.5; }
    h2 { margin: 0 0 0.7em; font-size: 1.2em; overflow-wrap: anywhere; }
    ul { display: flex; gap: 0.75em; margin: 0; padding: 0; list-style: none; }
    li { display: flex; flex-direction: column; gap: 0.4em; min-width: 0; padding: 0.7em; }
    li { border: 1px solid #8884; border-radius: 0.6em; }
    a { color: inherit; text-decoration: none; }
    a:hover bdi { text-decoration: underline; }
    [part=name] bdi { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; }
    [part=name] bdi { overflow: hidden; overflow-wrap: anywhere; }
    [part=image] { display: block; width: 100%; aspect-ratio: 1; margin-bottom: 0.5em; }
    [part=image] { border-radius: 0.4em; object-fit: contain; background: #8881; }
    [part=price] { margin-top: auto; font-weight: 600; white-space: nowrap; }
    [part=reason], [part=label] { font-size: 0.8em; opacity: 0.75; overflow-wrap: anywhere; }
    [part=total] { margin: 0; font-size: 1.1em; font-weight: 600; }
    button { min-height: 2.75em; padding: 0.4em 1em; border: 1px solid; border-radius: 0.4em; font: inherit; }
    button { color: var(--basket-accent, inherit); background: none; font-weight: 600; cursor: pointer; }
    button:hover { box-shadow: inset 0 0 0 9em #8882; }

    .row ul { overflow-x: auto; padding-bottom: 0.6em; scroll-snap-type: x proximity; scrollbar-width: thin; }
    .row li { flex: 1 0 min(10.5em, 43%); max-width: 13em; scroll-snap-align: start; }

    .bundle > div { display: flex; flex-wrap: wrap; align-items: center; gap: 1em 2em; }
    .bundle ul { flex-wrap: wrap; gap: 0.75em 2em; }
    .bundle li { position: relative; width: 10.5em; }
    .bundle li + li::before { content: "+"; position: absolute; inset: calc(50% - 0.7em) auto auto; }
    .bundle li + li::before { inset-inline-start: -1.4em; width: 1.35em; font-size: 1.4em; text-align: center; }
    [part=summary] { display: grid; gap: 0.6em; }
    [part=summary] button { color: var(--basket-on-accent, #fff); background: var(--basket-accent, #222); }
    [part=summary] button { border-color: #8888; }
    @container (width < 36em) {
      .bundle > div, .bundle ul { flex-flow: column; align-items: stretch; }
      .bundle ul { gap: 1.3em; }
      .bundle li { display: grid; grid-template-columns: 1fr auto; align-items: center; gap: 0 0.7em; }
      .bundle li { width: auto; padding: 0.5em 0.7em; }
      .bundle li + li::before { inset: -1.25em 0 auto; width: auto; font-size: 1.15em; }
      .bundle [part=name] { display: flex; align-items: center; gap: 0.7em; }
      .bundle [part=image] { flex: none; width: 3.5em; margin: 0; }
      .bundle [part=price] { grid-area: 1 / 2; margin: 0; }
      .bundle :is([part=label], [part=reason]) { grid-column: 1 / -1; }
    }
  `);

  function el(tag, part, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    if (part) element.setAttribute("part", part);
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

  const nameOf = (product) => product.name || String(toBuy(product));
  const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

  /** Who the visitor is, and the events that the service has not yet acknowledged. */
  class Tracker extends EventTarget {
    static #COOKIE = "basket_visitor";
    static #OUTBOX = "basket_events";
    static #MOST_EVENTS = 100; // in a request without the key
    /** Null without consent. The tracker sends "change" when it changes. */
    visitor = null;
    #events = [];
    #timer;
    #failures = 0;

    constructor() {
      super();
      const attributeFilter = ["data-basket-consent", "data-basket-visitor"];
      new MutationObserver(() => this.#followPage()).observe(document.documentElement, { attributeFilter });
      this.#followPage();
    }

    report(event) {
      if (!this.visitor) return;
      this.#keep([...this.#events, { ...event, visitor: this.visitor, id: randomId() }]);
      this.#send();
    }

    #followPage() {
      const { basketConsent, basketVisitor } = document.documentElement.dataset;
      const before = this.visitor;
      this.visitor = basketConsent === "granted" ? basketVisitor || this.#ownVisitor() : null;
      if (basketConsent === "denied") {
        this.#setCookie("", 0);
        this.#keep([]);
      }
      if (this.visitor === before) return;
      if (this.visitor) this.#resume();
      this.dispatchEvent(new Event("change"));
    }

    /** Null where cookies are blocked: a new id on each page would see both arms of an experiment. */
    #ownVisitor() {
      const stored = () => document.cookie.match(`(?:^|; )${Tracker.#COOKIE}=([^;]+)`)?.[1] ?? null;
      this.#setCookie(stored() ?? randomId(), 365 * 24 * 3600);
      return stored();
    }

    #setCookie(value, seconds) {
      document.cookie = `${Tracker.#COOKIE}=${value}; max-age=${seconds}; path=/; samesite=lax`;
    }

    /** A click leaves the page, so the tab's next page sends again whatever had no answer. */
    #resume() {
      try {
        this.#events = JSON.parse(sessionStorage.getItem(Tracker.#OUTBOX)) ?? this.#events;
      } catch {
        // The browser blocks storage, so events last as long as the page.
      }
      this.#send();
    }

    #keep(events) {
      this.#events = events.slice(-Tracker.#MOST_EVENTS);
      try {
        if (events.length) sessionStorage.setItem(Tracker.#OUTBOX, JSON.stringify(this.#events));
        else sessionStorage.removeItem(Tracker.#OUTBOX);
      } catch {
        // As in #resume.
      }
    }

    /** The service counts an event once, however often its id comes. */
    async #send() {
      clearTimeout(this.#timer);
      const events = this.#events;
      if (!this.visitor || !events.length) return;
      const request = { method: "POST", body: JSON.stringify({ events }), keepalive: true };
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(new URL("v1/events", service), { ...request, signal }).catch(() => null);
      if (!response || [408, 429, 500, 502, 503, 504].includes(response.status)) {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#send(), Math.min(500 * 2 ** this.#failures++, 60_000));
        return;
      }
      this.#failures = 0;
      this.#keep(this.#events.filter((event) => !events.includes(event)));
      const { detail } = await response.json().catch(() => ({}));
      if (!response.ok) warn(`Events are not taken. ${detail ?? ""}`);
    }
  }

  const tracker = new Tracker();

  /** On the page that confirms an order: <basket-purchase order="1001"></basket-purchase> */
  class BasketPurchase extends HTMLElement {
    static observedAttributes = ["order"];
    #report = () => {
      const order = this.getAttribute("order");
      if (order && this.isConnected) tracker.report({ type: "purchase", order });
    };

    connectedCallback() {
      tracker.addEventListener("change", this.#report);
      this.#report();
    }

    attributeChangedCallback() {
      this.#report();
    }
  }

  class BasketWidget extends HTMLElement {
    static observedAttributes = ["lookup", ...PASSED_ON, ...Object.keys(LISTS), ...LOOK];
    #root = this.attachShadow({ mode: "open" });
    #changes = 0;
    /** What is shown; null while a newer list is awaited, so that the old one's buttons do nothing. */
    #reply = null;
    #reload = () => this.#refresh();
    #sight = new IntersectionObserver((entries) => {
      if (!entries.at(-1).isIntersecting) return;
      this.#sight.disconnect();
      this.#report("shown");
    });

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
      tracker.addEventListener("change", this.#reload);
      this.#refresh();
    }

    disconnectedCallback() {
      tracker.removeEventListener("change", this.#reload);
    }

    attributeChangedCallback(name, before, after) {
      if (!LOOK.includes(name)) this.#refresh();
      else if (this.#reply && before !== after) this.#show(this.#reply);
    }

    get #lookup() {
      return this.getAttribute("lookup") ?? "also-bought";
    }

    async #refresh() {
      const change = ++this.#changes;
      this.#reply = null;
      this.#sight.disconnect();
      this.#root.firstChild?.setAttribute("aria-busy", "true");
      await null; // attributes that are set together make one request
      if (change !== this.#changes || !this.isConnected) return;
      try {
        const reply = await this.#ask();
        if (change !== this.#changes) return;
        if (reply.advice) warn(reply.advice);
        if (reply.unknown.length) {
          const attribute = this.hasAttribute("items") ? "items" : "item";
          warn(`Check the attribute ${attribute}. The model has no product ${JSON.stringify(reply.unknown)}.`);
        }
        this.#show(reply);
        if (reply.recommendations.length) this.#sight.observe(this);
        this.#send("basket-loaded", reply);
      } catch (error) {
        if (change === this.#changes) this.#show(null);
        warn(error.message);
      }
    }

    /** Focus stays at its place in the list, or on the element if the list has gone. */
    #show(reply) {
      const focused = this.#root.activeElement;
      const alike = () => [...this.#root.querySelectorAll(focused.localName)];
      const place = focused && alike().indexOf(focused);
      this.#reply = reply;
      this.#root.replaceChildren(...(reply?.recommendations.length ? [this.#view(reply)] : []));
      if (!focused) return;
      const next = alike()[place] ?? alike().at(-1);
      if (!next) this.tabIndex = -1;
      (next ?? this).focus({ preventScroll: true });
    }

    #report(type, product) {
      const slot = (this.getAttribute("placement") ?? this.#lookup).slice(0, 60);
      tracker.report({ type, slot, item: product && toBuy(product) });
    }

    async #ask() {
      const response = await fetch(this.#address(), { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error) => {
        if (error.name === "TimeoutError") throw new Error(`No answer from ${service} in ${TIMEOUT_MS} ms.`);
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
      if (tracker.visitor) url.searchParams.append("visitor", tracker.visitor);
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
      const heading = this.getAttribute("heading") ?? this.#usualHeading(recommendations, fallback);
      const products = item ? [item, ...recommendations] : recommendations;
      const money = this.#money();
      const look = { item, money, pictured: products.some((product) => webAddress(product.image)) };
      const list = el("ul", "list", { role: "list" }, ...products.map((product) => this.#card(product, look)));
      const summary = item && this.#summary(products, item, total != null && money);
      return el(
        "section",
        null,
        { className: item ? "bundle" : "row" },
        heading && el("h2", "heading", {}, heading),
        el("div", null, {}, list, summary),
      );
    }

    /** The total is of the prices as they are shown, so that it adds up. */
    #summary(products, item, money) {
      let total;
      if (money && products.every((product) => product.price != null)) {
        const { maximumFractionDigits } = money.resolvedOptions();
        const rounded = new Intl.NumberFormat("en", { maximumFractionDigits, useGrouping: false });
        const sum = products.reduce((before, product) => before + Number(rounded.format(product.price)), 0);
        const label = this.getAttribute("total-label") ?? "Total price:";
        total = el("p", "total", {}, `${label} `, el("bdi", null, {}, money.format(sum)));
      }
      const onSale = products.filter((product) => product.available !== false);
      return el("div", "summary", {}, total, this.#addButton(onSale, item));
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
      const blank = () => el("span", "image", {});
      const onerror = (event) => event.target.replaceWith(blank());
      const picture = src ? el("img", "image", { onerror, loading: "lazy", alt: "", src }) : pictured && blank();
      const face = [picture, el("bdi", null, {}, nameOf(product))];
      const onclick = ({ button, detail }) => {
        if (product !== item && button < 2 && detail < 2) this.#report("click", product);
      };
      const label = product === item && this.#itemLabel(item);
      return el(
        "li",
        "product",
        {},
        href ? el("a", "name", { href, onclick, onauxclick: onclick }, ...face) : el("span", "name", {}, ...face),
        label && el("span", "label", {}, label),
        this.hasAttribute("reasons") && product.reason && el("span", "reason", { dir: "auto" }, product.reason),
        product.price != null && el("span", "price", {}, el("bdi", null, {}, money.format(product.price))),
        !item && this.#addButton([product]),
      );
    }

    #itemLabel({ available }) {
      if (available === false) return this.getAttribute("unavailable-label") ?? "This item is unavailable";
      return this.getAttribute("item-label") ?? "This item";
    }

    /** A new list may come between the two halves of a double click, or while Enter is held: those add once. */
    #addButton(products, pageItem) {
      const label = this.getAttribute("add-label");
      const onclick = (event) => {
        if (event.detail > 1 || !this.#reply) return;
        products.filter((product) => product !== pageItem).forEach((product) => this.#report("add", product));
        this.#send("basket-add", { items: products.map(toBuy), products });
      };
      const onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault());
      const ariaLabel = `${label}: ${products.map(nameOf).join(", ")}`;
      return label && el("button", "add", { type: "button", ariaLabel, onclick, onkeydown }, label);
    }

    #money() {
      const currency = this.getAttribute("currency");
      const language = this.closest("[lang]")?.lang.replace("_", "-") || undefined;
      const plain = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
      try {
        return new Intl.NumberFormat(language, currency ? { style: "currency", currency } : plain);
      } catch (error) {
        warn(`Check the attribute currency, a code such as EUR, and the page's lang. ${error.message}`);
        return new Intl.NumberFormat(undefined, plain);
      }
    }
  }

  customElements.define("basket-widget", BasketWidget);
  customElements.define("basket-purchase", BasketPurchase);
})();
