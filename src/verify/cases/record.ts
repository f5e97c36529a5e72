/** A proxy in front of a running app, which turns the user's own tests or clicks into cases. */
import { buffer } from "node:stream/consumers";
import { ask, endToEnd } from "../../../runtime/facade/http";
import { observe } from "../../../runtime/facade/observe";
import { explainPortError } from "../../local/gateway/server";
import { jsonReply, listen, type Listener } from "../../local/http";
import type { Capture } from "./capture";

const TIMEOUT_MS = 60_000;

/** `onCase` is called after each exchange has been added to `capture`. */
export async function startRecorder(target: string, port: number, capture: Capture, onCase?: () => void): Promise<Listener> {
  const recorder: Listener = await listen(port, async (request) => {
    const { method = "GET", url: path = "/" } = request;
    if (!path.startsWith("/")) return jsonReply(400, { message: "Use this address in place of the app's, and not as a proxy setting." });
    const question = { method, path, headers: endToEnd(request.headers), body: await buffer(request) };
    const answer = await ask(target, question, TIMEOUT_MS).catch(() => undefined);
    if (!answer) return jsonReply(502, { message: "The app did not answer." });
    capture.add(question, observe(answer, target));
    onCase?.();
    // A browser must stay on this side of the proxy.
    const location = answer.headers.location?.replace(new URL(target).origin, recorder.url);
    return { status: answer.status, headers: { ...answer.headers, location, "set-cookie": answer.cookies }, body: answer.body };
  }).catch((error) => explainPortError(port, error));
  return recorder;
}
