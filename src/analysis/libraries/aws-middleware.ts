/** Express middleware that calls AWS by itself: multer-s3 and connect-dynamodb. */
import type { Library } from "../evaluate/library";
import { constant, defaultString, entry, lineage, somethingIn, UNKNOWN } from "../evaluate/values";
import { recordCall } from "./aws";
import { type MappedTable, recordAccess } from "./mapped-tables";

export class SessionTables {
  readonly all: MappedTable[] = [];
}

export const awsMiddleware: Library = {
  packages: /^(multer|connect-dynamodb)$/,
  calls: [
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
