// Finds products by what a reader types.

/** Text without letter case, accents, apostrophes or spare spaces. */
const folded = (text) =>
  text.replace(/['’‘`´]/g, "").normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/\s+/g, " ").trim();

/** What a word shares with its singular or plural: "teacups" finds a teacup, and "berry" finds berries. */
const stem = (word) => word.replace(/(?<=[a-z]{4})(ies|y)$|(?<=ch|sh|ss|x|o)es$|(?<=[a-z]{2}[^s])s$/, "");

for (const name of names.values()) {
  name.exact = [folded(name.label), folded(name.id)];
  name.searched = `${name.exact.join(" ")} ${folded(name.category ?? "")}`;
}

const codesWhere = (test) => new Set([...names.values()].filter(test).map(({ code }) => code));

/** The products whose whole name or id this is. */
function codesNamed(query) {
  const text = folded(query);
  return codesWhere(({ exact }) => exact.includes(text));
}

/** The products that each hold all of the words. */
function codesMatching(query) {
  const words = folded(query).split(" ").map(stem);
  return codesWhere(({ searched }) => words.every((word) => searched.includes(word)));
}

/** A set of products for each term of "tea + cup". A whole name or id stands for that product alone. */
function searchTerms(query) {
  const terms = codesNamed(query).size ? [query] : query.split("+");
  return terms.filter(folded).map((term) => [codesNamed(term)].find(({ size }) => size) ?? codesMatching(term));
}
