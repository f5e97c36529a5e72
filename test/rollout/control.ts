import { text } from "node:stream/consumers";
import { type ControlParts, createControl } from "../../runtime/facade/control";
import { listen, type Listener } from "../../src/local/http";
import { JOB_TOKEN, TOKEN } from "./projects";

/** The facade's control function, on a port. */
export function serveControl(parts: Omit<ControlParts, "tokens">): Promise<Listener> {
  const control = createControl({ ...parts, tokens: { operator: TOKEN, job: JOB_TOKEN } });
  return listen(0, async (request) => {
    const { statusCode, body } = await control({
      rawPath: request.url!,
      rawQueryString: "",
      headers: request.headers as Record<string, string>,
      body: await text(request),
      isBase64Encoded: false,
      requestContext: { http: { method: request.method!, sourceIp: "::1" } },
    });
    return { status: statusCode, body: Buffer.from(body, "base64") };
  });
}
