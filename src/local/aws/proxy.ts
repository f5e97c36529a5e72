import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { decide, type Decision } from "../../sam/policy";
import { arn } from "../account";
import { Cognito } from "../cognito/service";
import type { FunctionSpec } from "../deployment";
import { endToEndHeaders, type Reply } from "../http";
import type { Invoker } from "../lambda/pool";
import type { Log } from "../log";
import { parseCall, type Call } from "./call";
import type { Credentials } from "./credentials";
import { accessDenied, invalidCredentials } from "./errors";
import { answerInvoke, invokedFunctionArn } from "./invoke";
import { formRequest, type Moto } from "./moto";
import { needsOf } from "./needs";
import type { Need } from "./needs/need";
import { senderOf } from "./needs/ses";

/** Stands between functions and moto, and refuses what IAM would refuse. */
export class AwsProxy {
  private lastDynamoDbCall: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly credentials: Credentials,
    private readonly moto: Moto,
    private readonly lambda: Invoker,
    private readonly log: Log,
    private readonly cognito = new Cognito(),
  ) {}

  async answer(request: IncomingMessage): Promise<Reply> {
    const { method = "GET", url = "/", headers } = request;
    const call = parseCall(method, url, headers, await buffer(request));
    const open = await this.cognito.answerPublic(call);
    if (open) return open;

    const issued = this.credentials.find(call.accessKeyId ?? "");
    if (!issued || issued.sessionToken !== call.sessionToken) {
      const fault = issued ? "lacks the session token" : "is not signed with a function's keys";
      (issued?.caller.log ?? this.log)(
        `DENIED: a call to ${call.service} ${fault}. Let the SDK find the credentials that Lambda provides.`,
      );
      return invalidCredentials(call);
    }
    const { caller } = issued;
    // A call that races the freeze may or may not land on AWS. Here it never does.
    if (!call.isPresigned) await caller.whenRunning();

    for (const need of needsOf(call)) {
      const decision = decideNeed(caller.spec, need, call);
      if (decision === "allowed") continue;
      caller.log(`DENIED ${need.action} on ${need.resource}: the policies of ${caller.spec.id} do not allow it.`);
      return accessDenied(call, denialMessage(caller.spec, need, decision));
    }

    const functionArn = invokedFunctionArn(call);
    if (functionArn) return answerInvoke(call, functionArn, this.lambda);
    return (await this.cognito.answerAllowed(call)) ?? this.forward(call, url);
  }

  private async forward(call: Call, url: string): Promise<Reply> {
    const { service, method, body } = call;
    // Senders are verified in the account, outside the template.
    const sender = senderOf(call);
    if (sender) await this.moto.call("ses", formRequest({ Action: "VerifyEmailIdentity", EmailAddress: sender }));

    const request = { method, path: url, headers: { ...endToEndHeaders(call.headers), "content-length": body.length }, body };
    const send = () => (call.isPresigned ? this.moto.call(service, request) : this.moto.forward(request));
    // moto's conditional writes and transactions are atomic only when they come one at a time.
    const reply = await (service === "dynamodb" ? (this.lastDynamoDbCall = this.lastDynamoDbCall.then(send, send)) : send());
    if (reply.status >= 500) this.log(`moto failed on a call of ${service} ${call.operation || method}; it may not support that call.`);
    return { ...reply, headers: endToEndHeaders(reply.headers) };
  }
}

function decideNeed({ statements }: FunctionSpec, need: Need, { region }: Call): Decision {
  const context = { "aws:SecureTransport": ["true"], "aws:RequestedRegion": [region], ...need.context };
  const decisions = [need.resource, ...(need.alternatives ?? [])].map((resource) => decide(statements, { ...need, resource, context }));
  return (["explicitDeny", "allowed"] as const).find((decision) => decisions.includes(decision)) ?? "implicitDeny";
}

function denialMessage({ id, name }: FunctionSpec, { action, resource }: Need, decision: Decision): string {
  const why =
    decision === "explicitDeny"
      ? "with an explicit deny in an identity-based policy"
      : `because no identity-based policy allows the ${action} action`;
  return `User: ${arn("sts", `assumed-role/${id}Role/${name}`)} is not authorized to perform: ${action} on resource: ${resource} ${why}`;
}
