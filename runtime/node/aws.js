// The few AWS calls that the runtime makes itself. Signing them directly spares every function the SDK's start-up.

/**
 * @param {string} service
 * @param {string} path
 * @param {RequestInit} request
 */
function signed(service, path, request) {
  const { AWS_ACCESS_KEY_ID = "", AWS_SECRET_ACCESS_KEY = "", AWS_SESSION_TOKEN, AWS_REGION = "", AWS_ENDPOINT_URL } = process.env;
  const origin = AWS_ENDPOINT_URL ?? `https://${service}.${AWS_REGION}.amazonaws.com${AWS_REGION.startsWith("cn-") ? ".cn" : ""}`;
  const { AwsClient } = require("aws4fetch");
  // No retries: only the caller knows whether a request may be carried out twice.
  const client = new AwsClient({
    accessKeyId: AWS_ACCESS_KEY_ID,
    secretAccessKey: AWS_SECRET_ACCESS_KEY,
    sessionToken: AWS_SESSION_TOKEN,
    region: AWS_REGION,
    service,
    retries: 0,
  });
  return client.fetch(origin + path, request);
}

/** @param {Response} response @param {string} action */
async function succeeded(response, action) {
  if (!response.ok) throw new Error(`${action} failed with status ${response.status}: ${await response.text()}`);
  return response;
}

const JSON_SERVICES = {
  sqs: ["AmazonSQS", "1.0"],
  events: ["AWSEvents", "1.1"],
  dynamodb: ["DynamoDB_20120810", "1.0"],
  "cognito-idp": ["AWSCognitoIdentityProviderService", "1.1"],
};

/**
 * @param {keyof typeof JSON_SERVICES} service
 * @param {string} action
 * @param {object} input
 * @returns {Promise<any>}
 */
async function call(service, action, input) {
  const [prefix, version] = JSON_SERVICES[service];
  const headers = { "content-type": `application/x-amz-json-${version}`, "x-amz-target": `${prefix}.${action}` };
  const response = await succeeded(await signed(service, "/", { method: "POST", headers, body: JSON.stringify(input) }), action);
  // Some actions answer with no body.
  return JSON.parse((await response.text()) || "{}");
}

/** Resolves to undefined when there is no such object. @param {string | undefined} bucket @param {string} key @param {RequestInit} [request] */
async function object(bucket, key, request = { method: "GET" }) {
  const response = await signed("s3", `/${bucket}/${key.split("/").map(encodeURIComponent).join("/")}`, request);
  if (response.status === 404 && request.method === "GET") return undefined;
  return Buffer.from(await (await succeeded(response, `${request.method} of ${key}`)).arrayBuffer());
}

module.exports = { call, object, signed };
