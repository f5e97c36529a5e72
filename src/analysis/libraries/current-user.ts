import type { Library } from "../evaluate/library";
import { constant, nativeFunction, NONE, UNKNOWN } from "../evaluate/values";
import { noteCredentials } from "../frameworks/request";

/** Reading Flask-Login's `current_user` runs the app's loader, with no call to show it. */
export const currentUser: Library = {
  packages: /^(flask_login|passport)$/,
  calls: [
    [
      /^passport.*\.authenticate$/,
      // With a callback, it is the app that decides what becomes of a stranger.
      (machine, { positional, site }) => {
        const callback = positional.at(-1);
        if (!machine.isProbing || callback?.kind !== "function") return undefined;
        noteCredentials(machine, site);
        return nativeFunction(() => machine.call(callback, [NONE, constant(false), UNKNOWN], site));
      },
    ],
  ],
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
