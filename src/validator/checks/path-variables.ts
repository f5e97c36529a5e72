import { segmentsOf } from "../../analysis/frameworks/paths";
import { groupBy } from "../../collections";
import { type Check, error, fixOf, warning } from "../check";
import { gatewayRoutes, labelOf } from "../stack/routes";

export const pathVariables: Check = {
  id: "path-variables",
  *run({ stack, code }) {
    const { source } = stack;
    const routes = gatewayRoutes(stack);
    const variables = routes.flatMap((route) =>
      segmentsOf(route.path).flatMap((segment, index, all) =>
        segment.includes("{") ? [{ route, segment, parent: all.slice(0, index).join("/"), isLast: index === all.length - 1 }] : [],
      ),
    );
    for (const { route, segment, isLast } of variables) {
      if (!/^\{[\w.:-]+\}$/.test(segment) && !(isLast && /^\{[\w.:-]+\+\}$/.test(segment))) {
        const message = `A path variable is a whole segment, and a greedy one is last, so ${segment} would fail the deploy.`;
        yield error(`${labelOf(route)}:${segment}`, source.at([...route.event.path, "Path"]), message);
      }
    }

    const planned = stack.blueprint?.api_gateway.routes.map((route) => route.gateway_path) ?? [];
    for (const siblings of groupBy(
      variables,
      ({ route, parent, segment }) => `${route.apiId} ${parent} ${segment.includes("+")}`,
    ).values()) {
      const [commonest] = [...groupBy(siblings, ({ segment }) => segment).values()].sort((a, b) => b.length - a.length);
      const usual = siblings.find(({ route }) => planned.includes(route.path)) ?? commonest![0];
      for (const { route, segment } of siblings.filter((each) => each.segment !== usual.segment && !each.route.event.fn.condition)) {
        const path = [...route.event.path, "Path"];
        // A generated function reads the raw path. Any other may read the variable by its name.
        const isFree = code.some(({ fn, generated }) => fn === route.event.fn && generated) && !route.path.includes(usual.segment);
        const fix = isFree
          ? fixOf(`Rename ${segment} to ${usual.segment}`, source.set(path, route.path.replace(segment, usual.segment)))
          : undefined;
        const message = `${segment} stands where ${usual.route.path} has ${usual.segment}, and siblings must share one name`;
        yield route.event.type === "Api"
          ? error(labelOf(route), source.at(path), `${message}, so the deploy would fail.`, fix)
          : warning(labelOf(route), source.at(path), `${message} on a REST API. An HTTP API may refuse it too.`, fix);
      }
    }
  },
};
