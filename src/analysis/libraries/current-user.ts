import type { Library } from "../evaluate/library";
import { constant, UNKNOWN } from "../evaluate/values";

/** Reading Flask-Login's `current_user` runs the app's loader, with no call to show it. */
export const currentUser: Library = {
  packages: /^flask_login$/,
  members: [
    [
      /^flask_login\.current_user\.\w+$/,
      (machine, site, _, member) => {
        if (!machine.atStartup)
          machine.record(site, { kind: "external", callee: member, invocation: { positional: [], named: new Map(), site } });
        if (!member.path.endsWith(".is_authenticated")) return member;
        return machine.isProbing ? constant(false) : UNKNOWN;
      },
    ],
  ],
};
