// Shows the operations in the order in which their examples fit together, and carries ids from one to the next.

const spec = await (await fetch("openapi.json")).json();
const realIds = new Map();

for (const item of Object.values(spec.paths)) {
  for (const operation of Object.values(item)) {
    if (operation["x-try"]) operation.tags = [operation["x-try"].section];
  }
}

function rememberIds(path, method, reply) {
  for (const [standIn, { operationId, field }] of Object.entries(spec["x-stand-ins"])) {
    if (reply.ok && operationId === spec.paths[path][method].operationId) {
      const id = field.split(".").reduce((value, name) => value?.[name], reply.body);
      if (id) realIds.set(standIn, id);
    }
  }
}

function sendRealIds(request) {
  request.url = request.url.replace(/\b[0-9a-f]{16,32}\b/g, (id) => realIds.get(id) ?? id);
  return request;
}

const setResponse = (original) => (path, method, reply) => {
  rememberIds(path, method, reply);
  return original(path, method, reply);
};
const stepOf = (entry) => entry.getIn(["operation", "x-try", "step"]);

const ui = SwaggerUIBundle({
  spec,
  dom_id: "#reference",
  // Otherwise Swagger UI would send the document's address to a public service.
  validatorUrl: null,
  deepLinking: true,
  // Swagger UI redraws all that is open at each click, so only the first section starts open.
  docExpansion: "none",
  defaultModelsExpandDepth: 0,
  tryItOutEnabled: true,
  operationsSorter: (one, other) => stepOf(one) - stepOf(other),
  requestInterceptor: sendRealIds,
  plugins: [() => ({ statePlugins: { spec: { wrapActions: { setResponse } } } })],
});
ui.layoutActions.show(["operations-tag", spec.tags[0].name], true);
