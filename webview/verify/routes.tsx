/** A report's routes, by what is known of them. Only a route that was reached in a valid suite is called passed. */
import type { Blueprint } from "../../src/blueprint/types";
import type { ShownDifference, ShownReport, ShownRoute } from "../../src/extension/panel/verification";
import { routesOf } from "../../src/extension/routes";
import { count } from "../../src/text";
import { send } from "../host";
import { Diff, Disclosure, Link, Prose, Section, Source } from "../parts";
import { Icon } from "../toolkit";

interface Props {
  report: ShownReport;
}

const OPEN_AT_FIRST = 3;

const having = ({ routes }: ShownReport, ...results: ShownRoute["result"][]): ShownRoute[] =>
  routes.filter(({ result }) => results.includes(result));

const CaseLink = ({ id, text }: { id: string; text: string }) => (
  <Link title={`Open case ${id}`} onClick={() => send({ type: "openCase", id })}>
    {text}
  </Link>
);

export const Unstable = ({ report: { unstable } }: Props) =>
  unstable.length === 0 ? null : (
    <Section title="Unstable on the monolith" note={unstable.length}>
      {unstable.map(({ id, name, reason }) => (
        <p>
          <CaseLink id={id} text={name} /> <span class="muted">{reason}</span>
        </p>
      ))}
    </Section>
  );

export function Different({ report, blueprint }: Props & { blueprint: Blueprint }) {
  const routes = having(report, "different");
  if (routes.length === 0) return null;
  const functionOf = ({ route }: ShownRoute): string | undefined =>
    blueprint.lambda_functions.find((lambda) => routesOf(lambda).some(({ method, path }) => `${method} ${path}` === route))?.name;
  return (
    <Section title="Different" note={routes.length}>
      <p class="muted">What the monolith (−) and the project (+) gave.</p>
      <ul>
        {routes.map((each, index) => {
          const { route = "Other requests", differences, problems, reason } = each;
          const name = functionOf(each);
          const note = differences.length > 0 ? count(differences.length, "field") : "contract";
          return (
            <Disclosure key={route} id={`verify.${route}`} title={route} note={note} isOpenAtFirst={index < OPEN_AT_FIRST}>
              <div class="words">
                <Source place={each} />
                {name && <Link onClick={() => send({ type: "openFunction", name })}>{`Lambda: ${name}`}</Link>}
              </div>
              {reason && <p class="muted">Never reached with a success: {reason}.</p>}
              {differences.map((difference) => (
                <Field difference={difference} />
              ))}
              {problems.map((problem) => (
                <p class="muted">{problem}</p>
              ))}
            </Disclosure>
          );
        })}
      </ul>
    </Section>
  );
}

const Field = ({ difference: { field, cases, case: id, request, monolith, migration } }: { difference: ShownDifference }) => (
  <div class="stack">
    <p>
      <code>{field}</code> <span class="muted">in</span> <CaseLink id={id} text={request} />{" "}
      {cases > 1 && <span class="muted">and {count(cases - 1, "other case")}</span>}
    </p>
    <Diff label={`Difference in ${field}`} hunks={[[`-${monolith ?? "(nothing)"}`, `+${migration ?? "(nothing)"}`]]} />
  </div>
);

export function Unreached({ report }: Props) {
  const routes = having(report, "unreached");
  if (routes.length === 0) return null;
  return (
    <Section title="Never reached" note={routes.length}>
      <ul class="stack">
        {routes.map((route) => (
          <li class="notice">
            <Icon name="question" tone="warning" />
            <div>
              <Source place={route}>{route.route}</Source>
              <p class="muted">
                <Prose text={`Not tested, because ${route.reason}.`} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Agreed({ report }: Props) {
  const routes = having(report, "passed", "unproven");
  if (routes.length === 0) return null;
  const isProven = routes[0]!.result === "passed";
  return (
    <Section title={isProven ? "Passed" : "Not proven"} note={routes.length}>
      <ul class="stack">
        {routes.map((route) => (
          <li class="notice">
            <Icon name={isProven ? "pass" : "circle-large-outline"} tone={isProven ? "ok" : "muted"} />
            <p>
              <Source place={route}>{route.route}</Source> <span class="muted">{count(route.cases, "case")}</span>
            </p>
          </li>
        ))}
      </ul>
    </Section>
  );
}
