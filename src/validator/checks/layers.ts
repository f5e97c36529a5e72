import { posix } from "node:path";
import type { Resource } from "../../sam/template";
import { groupBy } from "../../collections";
import { type Check, error, fixOf, listOf, warning } from "../check";
import { holds } from "../code/manifests";
import { unmetImports } from "../code/unmet";
import type { Edit } from "../finding";
import { propertyPath, type Stack } from "../stack/stack";

const PYTHON_LAYERS = /^\/opt\/python(\/?|\/lib\/.*)$/;

function attach({ source, functions: all }: Stack, functions: Resource[], layer: Resource): (Edit | undefined)[] {
  const isGlobal = functions.length > 1 && functions.length === all.length && source.has(["Globals", "Function"]);
  const homes = isGlobal ? [["Globals", "Function"]] : functions.map((fn) => propertyPath(fn));
  return homes.map((home) => source.append([...home, "Layers"], { Ref: layer.id }));
}

export const layers: Check = {
  id: "layers",
  *run(context) {
    const { files, stack } = context;
    const { source } = stack;
    const unmet = unmetImports(context).filter(({ cause }) => cause);
    for (const [subject, group] of groupBy(unmet, ({ cause }) => `${cause!.layer.resource.id}:${cause!.fault}`)) {
      const { code, wanted, cause, supply } = group.find((each) => each.supply === "no" && !each.wanted.isGuarded) ?? group[0];
      const { resource, folder } = cause!.layer;
      const functions = [...new Set(group.map((each) => each.code.fn))];
      const prefix = code.isPython ? "python" : "nodejs";
      const name = wanted.package ?? wanted.use.source;
      const failure = `${listOf(functions.map(({ id }) => id))} could not import ${name}`;
      const { path } = stack.localCodeOf(resource)!;
      // Some projects install an unbuilt layer's dependencies with a script of their own.
      const isInstalledByHand = cause!.fault === "unbuilt" && !stack.blueprint && !holds(files, folder, name);
      const report = supply === "no" && !wanted.isGuarded && !isInstalledByHand ? error : warning;
      if (cause!.fault === "detached") {
        const fix = fixOf(`Attach ${resource.id}`, ...attach(stack, functions, resource));
        yield report(subject, files.inCode(wanted.file.path, wanted.use), `${resource.id} is not attached, so ${failure}.`, fix);
      } else if (cause!.fault === "unbuilt") {
        const isBare = !files.exists(posix.join(folder, prefix));
        const fix = isBare
          ? fixOf(`Build ${resource.id}`, source.set(["Resources", resource.id, "Metadata", "BuildMethod"], code.runtime))
          : undefined;
        yield report(
          subject,
          source.at(path),
          `${resource.id} has no BuildMethod, so nothing is installed or put under ${prefix}/, and ${failure}.`,
          fix,
        );
      } else {
        const inner = posix.relative(posix.dirname(stack.template.file), posix.join(folder, prefix));
        const hasOuterManifest = files.list(folder).some((entry) => /^(requirements\.txt|package\.json)$/.test(entry));
        const fix = hasOuterManifest ? undefined : fixOf(`Use ${inner}`, source.set(path, inner));
        yield report(subject, source.at(path), `Building ${resource.id} adds ${prefix}/ a second time, so ${failure}.`, fix);
      }
    }

    for (const { fn, isPython, pythonPath, layers: attached } of context.code) {
      const hidden = attached.find(({ folder, isBuilt }) => isBuilt || files.exists(posix.join(folder, "python")));
      if (!isPython || !hidden || pythonPath.length === 0 || pythonPath.some((entry) => PYTHON_LAYERS.test(entry))) continue;
      const path = stack.pathOf(fn, "Environment", "Variables", "PYTHONPATH");
      const fix = fixOf("Add /opt/python", source.set(path, [...pythonPath, "/opt/python"].join(":")));
      const message = `With PYTHONPATH set, Lambda does not look in /opt/python, so nothing there could be imported from ${hidden.resource.id}.`;
      yield (stack.blueprint ? error : warning)(`${path[1]}:PYTHONPATH`, source.at(path), message, fix);
    }

    // A bundle holds no data files: the generated app reads them from a layer of its shared folder.
    const lacking = context.code.filter(({ bundle, generated, layers: attached, hasUnknownLayer, files: loaded }) => {
      const readsFiles = bundle && generated?.startup.length && generated.runtime.locatesFiles.some(({ file }) => loaded.has(file.path));
      return readsFiles && !hasUnknownLayer && !attached.some(({ folder }) => folder === generated.runtime.shared);
    });
    const { shared, locatesFiles: [site] = [] } = lacking[0]?.generated?.runtime ?? {};
    if (!site) return;
    const layer = stack.layers.find((resource) => stack.localCodeOf(resource)?.folder === shared);
    const functions = lacking.map(({ fn }) => fn);
    const message = `No layer with ${shared} is attached to ${listOf(functions.map(({ id }) => id))}, so the app would not find its files.`;
    yield error(
      "files",
      files.inCode(site.file.path, site.node),
      message,
      layer && fixOf(`Attach ${layer.id}`, ...attach(stack, functions, layer)),
    );
  },
};
