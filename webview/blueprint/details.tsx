import type { ComponentChildren } from "preact";
import type { Blueprint, LambdaFunction } from "../../src/blueprint/types";
import type { ReviewState } from "../../src/extension/panel/state";
import { groupBy } from "../../src/collections";
import { isAmong, refOf, routesOf } from "../../src/extension/routes";
import { edit, send } from "../host";
import { FixWithClaude, Link, Prose, Route, Source } from "../parts";
import { Button, Choice, Field } from "../toolkit";
import { purposeOf, resourceName } from "../words";

const Fact = ({ term, children }: { term: string; children: ComponentChildren }) => (
  <>
    <dt>{term}</dt>
    <dd>{children}</dd>
  </>
);

/** What is not a number goes on as 0, for the blueprint's own rules to refuse. */
const numberOf = (text: string): number => Number(text) || 0;

export function Details({ review, lambda }: { review: ReviewState; lambda: LambdaFunction }) {
  const { blueprint } = review;
  const { name, environment_variables: variables = [] } = lambda;
  const routes = blueprint.api_gateway.routes.filter((route) => isAmong(routesOf(lambda), route));
  return (
    <div class="details stack">
      <dl>
        <Fact term={routes.length > 0 ? "Route" : "Trigger"}>
          {routes.length === 0 && <Source place={lambda}>{purposeOf(blueprint, lambda)}</Source>}
          {routes.map((route) => (
            <p>
              <Source place={route}>
                <Route route={route} />
              </Source>
              {routes.length > 1 && (
                <>
                  {" · "}
                  <Link onClick={() => edit({ type: "giveOwnFunction", routes: [refOf(route)] })}>Split off</Link>
                </>
              )}
            </p>
          ))}
        </Fact>
        {lambda.auth && (
          <Fact term="Auth">
            <Source place={lambda.auth_evidence ?? lambda}>{lambda.auth}</Source>
          </Fact>
        )}
        <Fact term="Form">
          <Source place={lambda}>{lambda.form}</Source>
          <p class="muted">
            <Prose text={lambda.form_reason ?? ""} />
          </p>
        </Fact>
        <Fact term="Permissions">
          <Permissions blueprint={blueprint} lambda={lambda} />
        </Fact>
        <Fact term="Variables">
          <div class="words">
            {variables.length === 0 ? "None" : variables.map((variable) => <Source place={variable}>{variable.name}</Source>)}
          </div>
        </Fact>
      </dl>
      <div class="fields">
        <Field label="Name" value={name} revision={review} onCommit={(to) => edit({ type: "rename", name, to })} />
        <Field
          label="Memory (MB)"
          value={`${lambda.memory}`}
          revision={review}
          onCommit={(text) => edit({ type: "resize", name, memory: numberOf(text) })}
        />
        <Field
          label="Timeout (s)"
          value={`${lambda.timeout}`}
          revision={review}
          onCommit={(text) => edit({ type: "resize", name, timeout: numberOf(text) })}
        />
      </div>
      {routes.length > 0 && (
        <Choice
          label="What the function loads"
          value={lambda.form === "wrapped" ? "wrapped" : "sliced"}
          options={[
            { value: "sliced", label: "Load only its own code" },
            { value: "wrapped", label: "Load the whole app" },
          ]}
          onChange={(form) => edit({ type: "setForm", name, form })}
        />
      )}
      <div class="row">
        {routes.length > 0 && <Button onClick={() => send({ type: "pickMerge", name })}>Merge…</Button>}
        {routes.length > 0 && (
          <Button onClick={() => edit({ type: "leaveOnMonolith", routes: routesOf(lambda) })}>Leave on Monolith</Button>
        )}
        {review.isGenerated && <Button onClick={() => send({ type: "openFunction", name })}>Open Code</Button>}
        <FixWithClaude goal={{ kind: "function", name }} />
      </div>
    </div>
  );
}

function Permissions({ blueprint, lambda }: { blueprint: Blueprint; lambda: LambdaFunction }) {
  const byResource = groupBy(
    lambda.permissions ?? [],
    ({ resource, index }) => resourceName(blueprint, resource) + (index ? ` (${index})` : ""),
  );
  const invokes = blueprint.lambda_invoke_permissions.filter(({ from }) => from === lambda.name);
  const sends = [...blueprint.sqs_queues, ...blueprint.eventbridge_rules].filter(({ producers }) => producers?.includes(lambda.name));
  if (byResource.size + invokes.length + sends.length === 0) return <>None</>;
  return (
    <>
      {[...byResource].map(([resource, permissions]) => (
        <div class="words">
          <span>{resource}:</span>
          {permissions.map((permission) => (
            <Source place={permission}>{permission.action.replace(/^dynamodb:/, "")}</Source>
          ))}
        </div>
      ))}
      {sends.length > 0 && (
        <div class="words">
          <span>Sends to:</span>
          {sends.map((queue) => (
            <Source place={queue}>{queue.name}</Source>
          ))}
        </div>
      )}
      {invokes.length > 0 && (
        <div class="words">
          <span>Invokes:</span>
          {invokes.map((invoke) => (
            <Source place={invoke}>{invoke.to}</Source>
          ))}
        </div>
      )}
    </>
  );
}
