import type { Machine } from "./machine";
import type { Class, Dict, External, Invocation, Site, Value } from "./values";

export type CallRule = (machine: Machine, invocation: Invocation, callee: External, match: RegExpMatchArray) => Value | undefined | void;

/** What samshift knows about some packages. A rule that returns nothing leaves the call to the default treatment. */
export interface Library {
  /** Matched against the package's name. JavaScript's globals are "global" and Python's are "builtins". */
  packages: RegExp;
  calls?: [path: RegExp, rule: CallRule][];
  members?: [path: RegExp, rule: (machine: Machine, site: Site, match: RegExpMatchArray, member: External) => Value | undefined][];
  /** What a decorator from the package does at each call of the function under it. */
  decorators?: [path: RegExp, rule: (machine: Machine, decorator: External, site: Site) => void][];
  /** Fills in an instance of a class that extends the package's own. */
  instances?: [path: RegExp, rule: (machine: Machine, instance: Dict, type: Class, invocation: Invocation) => void][];
}

type Matcher<Rule> = (external: External) => { rule: Rule; match: RegExpMatchArray }[];

/** Finds the rules whose patterns fit. An app uses the same few paths again and again, so each is matched once. */
function matcher<Rule>(libraries: Library[], rulesOf: (library: Library) => [RegExp, Rule][] | undefined): Matcher<Rule> {
  const byPackage = new Map<string, { rules: [RegExp, Rule][]; byPath: Map<string, ReturnType<Matcher<Rule>>> }>();
  return ({ package: name, path }) => {
    let known = byPackage.get(name);
    if (!known) {
      const rules = libraries.flatMap((library) => (library.packages.test(name) && rulesOf(library)) || []);
      byPackage.set(name, (known = { rules, byPath: new Map() }));
    }
    if (known.rules.length === 0) return [];
    let found = known.byPath.get(path);
    if (!found) {
      found = known.rules.flatMap(([pattern, rule]) => {
        const match = path.match(pattern);
        return match ? [{ rule, match }] : [];
      });
      known.byPath.set(path, found);
    }
    return found;
  };
}

export class Rules {
  readonly forCall;
  readonly forMember;
  readonly forInstance;
  readonly forDecorator;

  constructor(libraries: Library[]) {
    this.forCall = matcher(libraries, ({ calls }) => calls);
    this.forMember = matcher(libraries, ({ members }) => members);
    this.forInstance = matcher(libraries, ({ instances }) => instances);
    this.forDecorator = matcher(libraries, ({ decorators }) => decorators);
  }
}
