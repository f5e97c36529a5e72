import type { Evaluator } from "./intrinsics";
import type { Statement } from "./policy";
import { expandPolicyTemplate } from "./policy-templates";
import type { Resource } from "./template";
import { asFields, asList, isFields } from "./values";

export interface Role {
  statements: Statement[];
  /** Policies whose statements are not in the template, such as AWS's managed ones. They grant nothing here. */
  unknownPolicies: string[];
}

/** Logging, tracing and networking, which a function's own code does not call. */
export const PLATFORM_POLICY = /(AWSLambda(Basic|VPCAccess)ExecutionRole|AWSXray\w+|AWSXRay\w+)$/;

/** What an AWS::Serverless::Function may do, from its `Policies` or from the role in the template that `Role` names. */
export function roleOf(fn: Resource, evaluator: Evaluator): Role {
  const role: Role = { statements: [], unknownPolicies: [] };
  const addStatements = (statements: unknown) => role.statements.push(...asList(statements).map(asFields));
  const find = (type: string, reference: (id: string) => unknown, value: unknown) =>
    evaluator.resourcesOfType(type).find(({ id }) => evaluator.evaluate(reference(id)) === value);

  function addPolicy(policy: unknown): void {
    if (!isFields(policy)) {
      const managed = find("AWS::IAM::ManagedPolicy", (id) => ({ Ref: id }), policy);
      if (managed) addPolicy(evaluator.property(managed, "PolicyDocument"));
      else if (!PLATFORM_POLICY.test(String(policy))) role.unknownPolicies.push(String(policy));
    } else if ("Statement" in policy) {
      addStatements(policy.Statement);
    } else {
      for (const [name, parameters] of Object.entries(policy)) {
        const statements = expandPolicyTemplate(name, parameters);
        if (statements) addStatements(evaluator.evaluate(statements, ["Resources", fn.id, "Properties", "Policies"]));
        else role.unknownPolicies.push(name);
      }
    }
  }

  function addAttached(roleId: string): void {
    for (const policy of ["AWS::IAM::RolePolicy", "AWS::IAM::Policy"].flatMap((type) => evaluator.resourcesOfType(type)))
      if (asList(policy.properties.RoleName ?? policy.properties.Roles).some((name) => asFields(name).Ref === roleId))
        addPolicy(evaluator.property(policy, "PolicyDocument"));
  }

  const roleArn = evaluator.property(fn, "Role");
  if (roleArn === undefined) {
    asList(evaluator.property(fn, "Policies")).forEach(addPolicy);
    // SAM names the role that it makes after the function.
    addAttached(`${fn.id}Role`);
    return role;
  }
  const declared = find("AWS::IAM::Role", (id) => ({ "Fn::GetAtt": [id, "Arn"] }), roleArn);
  if (!declared) return { statements: [], unknownPolicies: [String(roleArn)] };
  asList(evaluator.property(declared, "ManagedPolicyArns")).forEach(addPolicy);
  for (const inline of asList(evaluator.property(declared, "Policies"))) addPolicy(asFields(inline).PolicyDocument);
  addAttached(declared.id);
  return role;
}
