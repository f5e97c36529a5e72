/** The part of MIGRATION.md that says how to change the project, written out for this app. */
import { handlerFileName, handlerOf } from "./handlers";
import { bullets, code, fence, section, steps } from "./markdown";
import type { NodePackaging } from "./node-packaging";
import { PACKAGES_LAYER } from "./node-project";
import { NODE_RUNTIME, PYTHON_RUNTIME, SHARED, type Sources, styleOf } from "./sources";

export function maintenance(sources: Sources, packaging: NodePackaging | undefined): string {
  const { analysis, functions, slices } = sources.plan;
  const { site, framework } = analysis.app;
  const style = styleOf(sources.plan, site.file);
  const handler = handlerFileName(sources);
  const own = `functions/get-status/${packaging ? handler.replace("handler", "get-status") : "get_status.py"}`;
  const exported = style.isEsModule ? "export default" : "module.exports =";
  const request = style.isTypeScript ? `(_req: unknown, res: import("express").Response)` : "(req, res)";
  const rule = packaging
    ? fence(
        "js",
        `${style.runtimeImport(`${SHARED}/${site.file.path}`)} // unless the file has it\napp.get("/status", ${style.runtime}.endpoint("get-status"));`,
      )
    : fence(
        "python",
        `import ${PYTHON_RUNTIME}  # unless the file has it\n\n@app.get("/status")\n@${PYTHON_RUNTIME}.endpoint("get-status")\ndef status(): ...`,
      );
  const body = packaging
    ? fence("js", `${exported} ${request} => res.json({ ok: true });`)
    : fence("python", 'def status():\n    return {"ok": True}');
  const hasBundle = functions.length > 2;
  const resource = [
    "GetStatusFunction:",
    "  Type: AWS::Serverless::Function",
    "  Properties:",
    "    FunctionName: !Sub ${AWS::StackName}-get-status",
    "    CodeUri: functions/get-status",
    "    Events:",
    "      Http:",
    "        Type: HttpApi",
    "        Properties: {ApiId: !Ref Api, Method: GET, Path: /status}",
    ...(packaging
      ? ["  Metadata:", "    BuildMethod: esbuild", `    BuildProperties: ${hasBundle ? "*bundle1" : "# as in the function above"}`]
      : []),
  ];
  const routes = `${packaging ? NODE_RUNTIME : `${sources.pythonRoot}/${PYTHON_RUNTIME}`}/routes.json`;
  const dependencies = packaging
    ? `To add a package, run \`npm install\`. One with native code or data files also goes in \`${PACKAGES_LAYER}/package.json\` and under \`External\` in the template${packaging.layered.length > 0 ? "" : ", with a layer built from that folder"}.`
    : `To add a package, list it in \`${SHARED}/requirements.txt\`.`;

  return section(
    "Changing it",
    bullets([
      `To change middleware or a service, edit it in \`${SHARED}/\` and run \`sam build\`. If it makes a new AWS call, add the action to \`Policies\` of each function that reaches it.`,
      packaging &&
        `\`sam build\` installs the packages, then bundles each function in turn. With only \`--parallel\`, it would bundle before they are installed.${packaging.layered.length > 0 ? "" : " After `npm install`, `sam build --parallel --manifest none` skips the install and is quicker."}`,
      "To add a setting, add it under `Globals` or to the function's `Environment`.",
      dependencies,
      packaging &&
        "`scripts/precompile.cjs` adds bytecode, which fits only the Node.js that made it, so the script may tell you to run it in Lambda's image. When Lambda moves to another V8, functions log that they start from source until you deploy again.",
      packaging &&
        `Wrap a promise that you do not await in \`${style.runtime}.background(...)\`, so that it finishes before Lambda freezes the function.`,
      packaging &&
        analysis.project.has("tsconfig.json") &&
        analysis.project.node.tsconfig("tsconfig.json").compilerOptions?.emitDecoratorMetadata &&
        "esbuild does not emit decorator metadata, so give a new column or injected constructor a `designType` like its neighbours'.",
      slices.parts.all.length > 0 &&
        `When a handler starts to use another controller or service, add it to \`parts\` in the function's \`${handler}\`.`,
    ]),
    "To add an endpoint, here `GET /status`:",
    steps([
      `Add its URL rule to ${code(`${SHARED}/${site.file.path}`)}, or to any ${framework === "flask" ? "blueprint" : "router"}, beside the other routes:\n\n${rule}\n`,
      `Write its code in \`${own}\`:\n\n${body}\n`,
      `Write \`functions/get-status/${handler}\`:\n\n${fence(packaging ? "js" : "python", handlerOf(sources, "get-status", "GET /status", own).trim())}\n`,
      `Add the function to \`template.yaml\`, after the others, with \`Policies\` for any AWS calls:\n\n${fence("yaml", resource.join("\n"))}\n`,
      `So that HEAD and \`/status/\` reach it too, add its ARN to the policy of \`${functions[0]!.name}\`, and put \`{"method": "GET", "path": "/status", "function": "get-status"}\` first in \`${routes}\`.`,
    ]),
  );
}
