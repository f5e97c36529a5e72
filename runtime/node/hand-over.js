// API Gateway matches paths more strictly than the app does, so some requests reach a function that does not own them.

/** @typedef {{ method: string, path: string, function: string | null, endpoints?: string[] }} Route */
/** @typedef {import("./gateway").GatewayEvent} GatewayEvent */

/** @returns {Route[]} Most specific first. */
const routes = () => require("./routes.json");

/** Generous on purpose: the owner has the app's real rules, and turns down what they do not match. */
function matches(/** @type {Route} */ route, /** @type {GatewayEvent} */ event) {
  const { method } = event.requestContext.http;
  if (route.method !== "ANY" && route.method !== method && !(route.method === "GET" && method === "HEAD")) return false;
  const [wanted = [], given = []] = [route.path, event.rawPath].map((path) => path.toLowerCase().split("/").filter(Boolean));
  const rest = wanted.findIndex((segment) => segment.includes("+}"));
  if (rest === -1 ? given.length !== wanted.length : given.length < rest) return false;
  return wanted.slice(0, rest === -1 ? undefined : rest).every((segment, index) => segment.includes("{") || segment === given[index]);
}

/** @param {GatewayEvent} event */
function routeFor(event) {
  const found = routes().filter((route) => matches(route, event));
  return found.find((route) => route.path === event.rawPath) ?? found[0];
}

/** @param {string} endpoint @param {GatewayEvent} event */
function ownerOf(endpoint, event) {
  const listed = routes().filter((route) => route.endpoints?.includes(endpoint));
  const route = listed.find((other) => matches(other, event)) ?? listed[0];
  return route ? route.function : endpoint;
}

/** @param {string} name */
const fullName = (name) => `${process.env.STACK_NAME}-${name}`;

/** @param {string | null} name Null for a route that was left out. @param {object} event @returns {Promise<any>} */
async function invoke(name, event) {
  if (name === null) return { statusCode: 404, headers: { "content-type": "application/json" }, body: '{"message":"Not Found"}' };
  const response = await require("./aws").signed("lambda", `/2015-03-31/functions/${fullName(name)}/invocations`, {
    method: "POST",
    body: JSON.stringify(event),
  });
  if (!response.ok || response.headers.has("x-amz-function-error")) throw new Error(`${name} failed: ${await response.text()}`);
  return response.json();
}

/** Sends a request to the function that has its endpoint. @param {string} endpoint @param {GatewayEvent} event */
function handOver(endpoint, event) {
  if (event.handedOver) throw new Error(`The request was handed to this function, which does not have the endpoint ${endpoint}.`);
  if (event.isGuess) return { foreignEndpoint: endpoint };
  return invoke(ownerOf(endpoint, event), { ...event, handedOver: true });
}

/**
 * Sends a request on by its path alone. Resolves to undefined when it has to go through the app here instead.
 * @param {GatewayEvent} event
 * @param {true | string[]} forwards The functions that it may go to, or true for any.
 */
async function forward(event, forwards) {
  const route = event.handedOver ? undefined : routeFor(event);
  if (!route || (forwards !== true && !forwards.includes(route.function ?? ""))) return undefined;
  const result = await invoke(route.function, { ...event, isGuess: true });
  if (!result.foreignEndpoint) return result;
  // The path misled, and that function has given the request back, since it may not be allowed to invoke the owner.
  return forwards === true ? handOver(result.foreignEndpoint, event) : undefined;
}

module.exports = { forward, handOver, invoke };
