/** The panel's edits, as a user would make them in blueprint.json. The compiler then judges the result. */
import type { Blueprint, LambdaFunction, RouteRef } from "../blueprint/types";
import { uniqueBy } from "../collections";
import { UserError } from "../errors";
import { count } from "../text";
import type { BlueprintEdit } from "./panel/messages";
import { isAmong, routesOf } from "./routes";
import { calleeName } from "./text";

/** Changes `blueprint`, and returns what to call the change. */
export function applyEdit(blueprint: Blueprint, edit: BlueprintEdit): string {
  switch (edit.type) {
    case "rename":
      functionNamed(blueprint, edit.name).name = edit.to;
      return `Rename ${edit.name} to ${edit.to}`;
    case "resize": {
      const target = functionNamed(blueprint, edit.name);
      target.memory = edit.memory ?? target.memory;
      target.timeout = edit.timeout ?? target.timeout;
      return `Resize ${edit.name}`;
    }
    case "setForm":
      functionNamed(blueprint, edit.name).form = edit.form;
      return `Make ${edit.name} ${edit.form}`;
    case "merge":
      for (const other of edit.others) merge(blueprint, functionNamed(blueprint, edit.name), functionNamed(blueprint, other));
      return `Merge ${count(edit.others.length, "function")} into ${edit.name}`;
    case "leaveOnMonolith":
      unplace(blueprint, edit.routes);
      blueprint.monolith_routes.push(...edit.routes);
      return `Leave ${count(edit.routes.length, "route")} on the monolith`;
    case "giveOwnFunction":
      unplace(blueprint, edit.routes);
      // A route that the blueprint does not list counts as new, and gets a function.
      blueprint.api_gateway.routes = blueprint.api_gateway.routes.filter((route) => !isAmong(edit.routes, route));
      return `Give ${count(edit.routes.length, "route")} a function`;
    case "acceptBlocker":
      for (const blocker of blueprint.blockers) if (blocker.id === edit.id) blocker.accepted = edit.accepted;
      return edit.accepted ? "Accept a blocker" : "Reopen a blocker";
    case "setSignIn":
      blueprint.sign_in = { ...blueprint.sign_in, choice: edit.choice };
      return edit.choice === "cognito" ? "Sign in with Cognito" : "Keep the app's sign-in";
    case "setManagedState":
      for (const state of blueprint.managed_state ?? []) if (state.kind === edit.kind) state.enabled = edit.enabled;
      return `${edit.enabled ? "Move" : "Stop moving"} ${edit.kind}`;
    case "setWork":
      for (const work of blueprint.detached_work ?? []) if (work.name === edit.name) work[edit.option] = edit.value;
      return `Change how ${edit.name} runs`;
    case "setRemoteCall": {
      const { callee, as } = edit;
      const calls = (blueprint.remote_calls ??= []);
      const index = calls.findIndex((call) => call.callee === callee);
      calls.splice(index === -1 ? calls.length : index, 1, ...(as ? [{ callee, as }] : []));
      return as ? `Take ${calleeName(callee)} out of process` : `Keep ${calleeName(callee)} in process`;
    }
  }
}

function functionNamed(blueprint: Blueprint, name: string): LambdaFunction {
  const found = blueprint.lambda_functions.find((each) => each.name === name);
  if (!found) throw new UserError(`The blueprint no longer has a function called ${name}.`, "Check the panel and try again.");
  return found;
}

/** The merged function must be able to do what either could. */
function merge(blueprint: Blueprint, target: LambdaFunction, other: LambdaFunction): void {
  routesOf(target).push(...routesOf(other));
  target.memory = Math.max(target.memory, other.memory);
  target.timeout = Math.max(target.timeout, other.timeout);
  if (other.form === "wrapped") target.form = "wrapped";
  target.permissions = distinct(target.permissions, other.permissions);
  target.environment_variables = distinct(target.environment_variables, other.environment_variables);
  blueprint.lambda_functions = blueprint.lambda_functions.filter((each) => each !== other);
}

const distinct = <T>(a: T[] = [], b: T[] = []): T[] => uniqueBy([...a, ...b], (item) => JSON.stringify(item));

function unplace(blueprint: Blueprint, routes: RouteRef[]): void {
  const stays = (route: RouteRef): boolean => !isAmong(routes, route);
  blueprint.monolith_routes = blueprint.monolith_routes.filter(stays);
  blueprint.lambda_functions = blueprint.lambda_functions.filter(
    ({ trigger }) => trigger.type !== "http" || (trigger.routes = trigger.routes.filter(stays)).length > 0,
  );
}
