import { asFields, asStrings } from "../../sam/values";
import { type Check, error, fixOf, intended } from "../check";
import { referencesIn } from "../stack/symbols";

export const references: Check = {
  id: "references",
  *run({ stack }) {
    const { template, source } = stack;
    if (stack.hasMacros) return;
    const parameters = Object.keys(template.section("Parameters"));
    for (const name of parameters.filter((each) => template.resources.has(each)))
      yield error(name, source.atKey(["Parameters", name]), `A resource is called ${name} too, so the deploy would fail.`);
    const names = [...template.resources.keys(), ...parameters];
    const serverless = [...template.resources.values()].filter(({ type }) => type.startsWith("AWS::Serverless::"));
    // SAM names the resources that it makes after the one that it makes them from.
    const isMadeBySam = (id: string): boolean =>
      /^(AWS::|Serverless|ApiGatewayDomainName|RecordSetGroup|CodeDeployServiceRole)/.test(id) ||
      serverless.some((resource) => id.startsWith(resource.id) && /^[A-Z$]|Stage$|^[\da-f]{10}$/.test(id.slice(resource.id.length)));
    const resources = template.section("Resources");
    const uses = [
      ...(["Resources", "Globals", "Outputs", "Conditions"] as const).flatMap((section) =>
        referencesIn(template.section(section), [section]),
      ),
      ...Object.entries(resources).flatMap(([owner, body]) =>
        asStrings(asFields(body).DependsOn).map((id) => ({ id, path: ["Resources", owner, "DependsOn"] })),
      ),
    ];
    for (const { id, path } of uses) {
      if (names.includes(id) || isMadeBySam(id) || path[2] === "Metadata" || path.some((key) => String(key).startsWith("Fn::ForEach")))
        continue;
      const right = intended(
        id,
        names.filter((name) => name !== path[1]),
      );
      const fix = right ? fixOf(`Use ${right}`, source.replaceWord(path, id, right)) : undefined;
      yield error(`${path[1]}:${id}`, source.at(path), `The template has no resource or parameter ${id}, so the deploy would fail.`, fix);
    }
  },
};
