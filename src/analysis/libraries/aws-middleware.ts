/** Middleware that calls AWS by itself: multer-s3, connect-dynamodb and Flask-Session. */
import type { Library } from "../evaluate/library";
import { argument, constant, defaultString, entry, lineage, modelOf, patternsOf, somethingIn, union, UNKNOWN } from "../evaluate/values";
import { Blueprint } from "../frameworks/flask-router";
import { recordCall } from "./aws";
import { type MappedTable, recordAccess } from "./mapped-tables";

export class SessionTables {
  readonly all: MappedTable[] = [];
}

export const awsMiddleware: Library = {
  packages: /^(multer|connect-dynamodb|flask_session)$/,
  calls: [
    [
      /^flask_session\.Session(\(\)\.init_app)?$/,
      (machine, invocation) => {
        const [app] = modelOf(argument(invocation, 0, "app"), Blueprint);
        if (!patternsOf(entry(app?.config, "SESSION_TYPE")).includes("dynamodb")) return;
        const { site } = invocation;
        const name = union(somethingIn(entry(app!.config, "SESSION_DYNAMODB_TABLE") ?? constant("Sessions")));
        // It tries to create its table at each start, and goes on only when it hears that the table is there.
        recordAccess(machine, site, ["CreateTable", "GetItem", "UpdateItem", "DeleteItem"], name);
        machine.store(SessionTables).all.push({ name, site, hash: { name: "id", type: "S" }, indexes: [] });
      },
    ],
    [
      /^multer\(\)\.\w+\(\)$/,
      (machine, { site }, callee) => {
        const options = lineage(callee).findLast(({ invocation }) => invocation)?.invocation?.positional[0];
        for (const storage of somethingIn(entry(options, "storage"))) {
          if (storage.kind !== "external" || storage.package !== "multer-s3") continue;
          const given = storage.invocation?.positional[0];
          const input = machine.dict([
            ["Bucket", entry(given, "bucket") ?? UNKNOWN],
            ["ACL", constant("private")],
          ]);
          // It always sends an ACL. A request that fails deletes what it has uploaded.
          for (const operation of ["Upload", "DeleteObject"]) recordCall(machine, storage.site ?? site, "s3", operation, input);
        }
      },
    ],
    [
      // Any request may load or save a session, so start-up takes the permissions for all of them.
      /^connect-dynamodb\(\)$/,
      (machine, { positional: [options], site }) => {
        const name = entry(options, "table") ?? constant("sessions");
        const hash = { name: defaultString(entry(options, "hashKey") ?? constant("id")), type: "S" };
        const reaping = entry(options, "reapInterval") ? ["Scan"] : [];
        recordAccess(machine, site, ["DescribeTable", "GetItem", "PutItem", "UpdateItem", "DeleteItem", ...reaping], name);
        machine.store(SessionTables).all.push({ name, site, hash, indexes: [] });
      },
    ],
  ],
};
