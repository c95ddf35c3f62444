// Renders the OpenAPI document, with a form that sends each request.
import { byId, el, keyHeader } from "./dom.js";

const api = await (await fetch("openapi.json")).json();
const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").pop()] : schema);

// `Backticks` in a description mark code.
const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

function typeName(schema) {
  if (schema.$ref) return resolved(schema).title;
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `[${typeName(schema.items)}]${schema.maxItems ? ` up to ${schema.maxItems}` : ""}`;
  if (schema.additionalProperties) return `{text: ${typeName(schema.additionalProperties)}}`;
  return schema.maximum ? `${schema.type} ${schema.minimum} to ${schema.maximum}` : schema.type;
}

// The objects that a schema is made of, each once.
function objectsIn(schema, found = new Set()) {
  const object = resolved(schema);
  if (found.has(object)) return found;
  if (object.properties) found.add(object);
  const parts = [...(object.anyOf ?? []), ...Object.values(object.properties ?? {}), object.items];
  parts.filter(Boolean).forEach((part) => objectsIn(part, found));
  return found;
}

const fieldRow = (name, required, schema, description, input) =>
  el(
    "tr",
    {},
    el("th", {}, el("code", {}, name), required && el("span", { className: "tag" }, "required")),
    el("td", {}, prose(description), el("div", { className: "quiet" }, typeName(schema))),
    input && el("td", {}, input),
  );

function shapes(heading, schema) {
  const tables = [...objectsIn(schema)].map(({ title, properties, required = [] }) =>
    el(
      "table",
      {},
      el("caption", {}, title),
      Object.entries(properties).map(([name, field]) =>
        fieldRow(name, required.includes(name), field, field.description),
      ),
    ),
  );
  return tables.length > 0 && el("details", {}, el("summary", {}, heading), tables);
}

// A body to start from: the fields that are required or have an example.
function sample(schema) {
  const { anyOf, examples, properties, required = [], enum: values } = resolved(schema);
  if (examples || values) return (examples ?? values)[0];
  if (!properties) return anyOf ? sample(anyOf[0]) : "";
  const fields = Object.entries(properties).filter(([name, field]) => required.includes(name) || field.examples);
  return Object.fromEntries(fields.map(([name, field]) => [name, sample(field)]));
}

function address(path, parameters, inputs) {
  const query = new URLSearchParams();
  parameters.forEach(({ name, in: place }, at) => {
    const values = inputs[at].value.split("\n").filter(Boolean);
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(values[0] ?? ""));
    else values.forEach((value) => query.append(name, value));
  });
  return `.${path}${query.size ? `?${query}` : ""}`;
}

function form(method, path, { parameters, requestBody }) {
  const inputs = parameters.map(({ name, required, schema }) =>
    schema.type === "array"
      ? el("textarea", { ariaLabel: name, required, rows: 1, placeholder: "one a line" })
      : el("input", { ariaLabel: name, required, placeholder: schema.default ?? "" }),
  );
  const bodySchema = requestBody?.content["application/json"].schema;
  const body = bodySchema && el("textarea", { ariaLabel: "body", value: JSON.stringify(sample(bodySchema), null, 2) });
  const output = el("pre", { hidden: true, ariaLive: "polite" });
  let pending;

  async function onsubmit(event) {
    event.preventDefault();
    const url = new URL(address(path, parameters, inputs), location.href);
    const headers = { ...keyHeader(), ...(body && { "Content-Type": "application/json" }) };
    pending?.abort();
    const { signal } = (pending = new AbortController());
    const show = (text) => signal.aborted || (output.textContent = `${method} ${url}\n${text}`);
    output.hidden = false;
    show("Waiting for the answer…");
    try {
      const response = await fetch(url, { method, headers, body: body?.value, signal });
      const isJson = response.headers.get("content-type")?.includes("json");
      const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
      show(`${response.status} ${response.statusText}\n\n${text}`);
    } catch (error) {
      show(`No answer: ${error.message}`);
    }
  }

  const rows = parameters.map((each, at) => fieldRow(each.name, each.required, each.schema, each.description, inputs[at]));
  return el(
    "form",
    { onsubmit },
    el("table", {}, rows),
    bodySchema && shapes("The body", bodySchema),
    body,
    el("button", { className: "send" }, "Send"),
    output,
  );
}

function operationView(method, path, operation) {
  const reply = operation.responses[200].content["application/json"];
  const closed = operation.security.every((option) => option.key);
  return el(
    "details",
    { className: "card", id: operation.operationId },
    el(
      "summary",
      {},
      el("code", {}, el("b", {}, method), ` ${path} `),
      el("span", { className: "quiet" }, operation.summary),
      closed && el("span", { className: "tag" }, "key"),
    ),
    el("p", {}, prose(operation.description)),
    form(method, path, operation),
    reply && shapes("The reply", reply.schema),
  );
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => [method.toUpperCase(), path, operation]),
);
byId("about").append(api.info.description);
for (const [group, members] of Map.groupBy(operations, ([, , operation]) => operation.tags[0])) {
  byId("operations").append(el("h2", {}, group), ...members.map((member) => operationView(...member)));
}
byId("operations").append(el("h2", {}, "Errors"), shapes("The problem document", api.components.schemas.Problem));
