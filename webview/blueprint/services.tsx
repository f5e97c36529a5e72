/** Where the project uses a managed service in place of something that the monolith did by itself. */
import { STATE_LABELS } from "../../src/blueprint/state-kinds";
import type { Blueprint, DetachedWork, ManagedState, RemoteCall } from "../../src/blueprint/types";
import type { ReviewState } from "../../src/extension/panel/state";
import { calleeName } from "../../src/extension/text";
import { edit, send } from "../host";
import { Disclosure, Link, Prose, Section, Source } from "../parts";
import { Checkbox, Choice } from "../toolkit";

export function Services({ review }: { review: ReviewState }) {
  const { blueprint, callSites } = review;
  const { managed_state: states = [], detached_work: work = [], remote_calls: calls = [] } = blueprint;
  return (
    <>
      <SignIn blueprint={blueprint} />
      {states.length > 0 && (
        <Section title="Managed state">
          {states.map((state) => (
            <State key={state.kind} state={state} />
          ))}
        </Section>
      )}
      {work.length > 0 && (
        <Section title="Background work" note={work.length}>
          <ul>
            {work.map((each) => (
              <Work key={each.name} blueprint={blueprint} work={each} />
            ))}
          </ul>
        </Section>
      )}
      <Section title="Calls between functions" note={calls.length || undefined}>
        {calls.length > 0 && (
          <ul>
            {calls.map((call) => (
              <Call key={call.callee} call={call} sites={callSites} />
            ))}
          </ul>
        )}
        <p>
          {calls.length === 0 && <span class="muted">Each call runs in the function that makes it. </span>}
          <Link onClick={() => send({ type: "pickRemoteCall" })}>Give a call its own function…</Link>
        </p>
      </Section>
    </>
  );
}

function SignIn({ blueprint: { sign_in: signIn, cognito } }: { blueprint: Blueprint }) {
  return (
    <Section title="Sign-in">
      <Choice
        label="Sign-in strategy"
        value={signIn?.choice ?? "keep"}
        isVertical
        options={[
          { value: "keep", label: "Keep the app's own sign-in" },
          { value: "cognito", label: "Amazon Cognito", disabled: !signIn || !!signIn.unavailable },
        ]}
        onChange={(choice) => edit({ type: "setSignIn", choice })}
      />
      {signIn?.unavailable && (
        <p class="muted">
          Cognito is not on offer. <Prose text={signIn.unavailable} />
        </p>
      )}
      {cognito && (
        <>
          <p class="muted">
            Clients sign in at Cognito with their {cognito.username}, as MIGRATION.md shows.
            {cognito.groups.length > 0 && ` Groups: ${cognito.groups.join(", ")}.`}
          </p>
          <div class="words">
            <span class="muted">Replaces:</span>
            {[cognito.registration ?? [], cognito.login].flat().map((route) => (
              <Source place={route}>{route.route}</Source>
            ))}
          </div>
          <div class="words">
            <span class="muted">Tokens are checked at:</span>
            {cognito.token_checks.map((place) => (
              <Source place={place} />
            ))}
          </div>
        </>
      )}
    </Section>
  );
}

const State = ({ state }: { state: ManagedState }) => (
  <div>
    <div class="row">
      <Checkbox
        label={`${STATE_LABELS[state.kind]} in ${state.service}`}
        isChecked={state.enabled}
        disabled={!!state.unavailable}
        onChange={(enabled) => edit({ type: "setManagedState", kind: state.kind, enabled })}
      />
      <Source place={state} />
    </div>
    {state.unavailable && (
      <p class="muted">
        <Prose text={state.unavailable} />
      </p>
    )}
  </div>
);

function Work({ blueprint, work }: { blueprint: Blueprint; work: DetachedWork }) {
  const { name, callee, routes, reason, safe_to_repeat: isSafe, failures_surface: surfaces } = work;
  const isQueued = work.runs_in === "consumer";
  const via = blueprint.eventbridge_rules.some((rule) => rule.queue === name) ? "EventBridge" : "SQS";
  const option = (field: "stay_in_function" | "repeat_anyway" | "keep_permissions", label: string) => (
    <Checkbox label={label} isChecked={!!work[field]} onChange={(value) => edit({ type: "setWork", name, option: field, value })} />
  );
  return (
    <Disclosure id={`work.${name}`} title={name} note={isQueued ? via : "in the function"}>
      <p>
        <Source place={work}>{callee}</Source> <span class="muted">{routes.length > 0 && `is started by ${routes.join(", ")}.`}</span>
      </p>
      <p class="muted">
        {!isQueued && <Prose text={reason ?? ""} />}
        {isQueued && (isSafe ? "It is safe to repeat. " : "It is not safe to repeat. ")}
        {isQueued &&
          (isSafe || work.repeat_anyway ? "A failure is retried, then dead-lettered. " : "A failure is dead-lettered, with no retry. ")}
        {surfaces === false && "It catches its own errors, and those go unnoticed."}
      </p>
      {(isQueued || work.stay_in_function) && (
        <div class="options">
          {option("stay_in_function", "Finish it before answering")}
          {isQueued && !isSafe && option("repeat_anyway", "Retry it all the same")}
          {isQueued &&
            (work.keep_permissions || !work.producer_has_permissions) &&
            option("keep_permissions", "Callers keep its permissions")}
        </div>
      )}
    </Disclosure>
  );
}

const Call = ({ call: { callee, as }, sites }: { call: RemoteCall; sites: ReviewState["callSites"] }) => (
  <Disclosure id={`call.${callee}`} title={calleeName(callee)} note={as} isOpenAtFirst>
    <p>
      <span class="muted">Called at</span> <Source place={sites[callee]} />
    </p>
    <Choice
      label={`How ${calleeName(callee)} is called`}
      value={as}
      isVertical
      options={[
        { value: "invoke", label: "Invoke it, and wait for the result" },
        { value: "message", label: "Queue it, and do not wait" },
      ]}
      onChange={(chosen) => edit({ type: "setRemoteCall", callee, as: chosen })}
    />
    <p>
      <Link onClick={() => edit({ type: "setRemoteCall", callee })}>Keep it in process</Link>
    </p>
  </Disclosure>
);
