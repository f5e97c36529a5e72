/** The classes and modules of a Python, JavaScript or TypeScript app, and which of them a value comes from. */
import { posix } from "node:path";
import type { Analysis, Route } from "../../analysis/analysis";
import { Module } from "../../analysis/evaluate/modules";
import { externalBases, lineage, type Site, somethingIn, type Value } from "../../analysis/evaluate/values";
import { layersOf } from "../../analysis/frameworks/model";
import { languageOf } from "../../analysis/languages/parse";
import { type ClassNode, contains, type SourceFile, textOf } from "../../analysis/languages/syntax";
import { walk } from "../../analysis/languages/walk";
import { compareText } from "../../compare";
import { kebab } from "../../names";
import type { ModelBuilder } from "../model";
import type { Unit } from "../types";
import { factsOf } from "../../analysis/evaluate/facts";
import { isDataAccess, isPlumbing, shortName, subjectOf } from "../words";

const ORM = /^(mongoengine|flask_mongoengine|peewee|beanie|tortoise|sequelize(-typescript)?|objection|pynamodb|flask_sqlalchemy)$/;

interface FileUnits {
  file: SourceFile;
  classes: Map<ClassNode, Unit>;
  /** What owns the code outside the classes. A file that only passes on other files' exports has none. */
  rest?: Unit;
}

export class ScriptUnits {
  readonly files = new Map<string, FileUnits>();

  /** `service` is the app's folder within the one being analysed. */
  constructor(
    readonly analysis: Analysis,
    private readonly model: ModelBuilder,
    private readonly service: string,
  ) {
    for (const path of [...analysis.files].filter(languageOf).sort(compareText)) this.add(analysis.project.source(path));
    for (const type of analysis.machine.classes) {
      const unit = this.files.get(type.scope.file.path)?.classes.get(type.node);
      const text = textOf(type.scope.file, type.node);
      const named = text.match(/^\s*__tablename__\b[^=\n]*=\s*["'](\w+)|@Entity\(\s*(?:\{\s*name:\s*)?["'](\w+)/m);
      const hasColumns = /\b(\w*Column|mapped_column|\w+Field)\(/.test(text) && !/__abstract__\s*=\s*True/.test(text);
      const isMapped =
        /\btable\s*=\s*True|@(Entity|Table)\b/.test(text) ||
        (hasColumns && externalBases(type).some((base) => ORM.test(base.package) || base.package === "sqlalchemy"));
      // A mapped subclass is one more kind of its base, and with no table of its own is stored in the base's.
      const bases = text.includes("polymorphic_identity") ? type.bases.map((base) => this.of(base)) : [];
      const inherited = model.tables.find(({ entity }) => entity && bases.includes(entity));
      if (!unit || unit.role === "entity" || !(named || isMapped || inherited)) continue;
      unit.role = "entity";
      const name = (named?.[1] ?? named?.[2] ?? inherited?.name ?? kebab(unit.name).replaceAll("-", "_")).toLowerCase();
      model.tables.push({ name, noun: inherited?.noun ?? unit.name, entity: unit });
    }
  }

  at({ file, node }: Site): Unit | undefined {
    const found = this.files.get(file.path);
    return [...(found?.classes ?? [])].find(([type]) => contains(type, node))?.[1] ?? found?.rest;
  }

  /** An instance stands for its class, and what a package made for the module that asked for it. */
  of(value: Value | undefined): Unit | undefined {
    const [option] = somethingIn(value);
    if (option?.kind === "native") return option.model instanceof Module ? this.files.get(option.model.scope.file.path)?.rest : undefined;
    const defined = option?.kind === "dict" ? option.class : option?.kind === "function" ? layersOf(option).at(-1) : option;
    if (defined?.kind === "class" || defined?.kind === "function") return this.at({ file: defined.scope.file, node: defined.node });
    const site =
      option?.kind === "external" ? lineage(option).find((each) => each.site)?.site : option && "site" in option ? option.site : undefined;
    return site && this.at(site);
  }

  /** The class of a route's handler or of its registration; or, when these are mere wiring, the first that the handler works with. */
  handlerOf({ rules: [rule] }: Route): Unit | undefined {
    const own = [this.of(rule!.view), this.at(rule!.site)];
    const called = factsOf(this.analysis.requests.factsOf(rule!.steps.slice(-1)), "call").map(({ callee }) => this.of(callee));
    const isAboutSomething = (unit: Unit | undefined): boolean =>
      unit !== undefined && !isPlumbing(shortName(unit)) && subjectOf(unit.name).length > 0;
    const handler = layersOf(rule!.view).at(-1);
    const named: (Unit | undefined)[] = [];
    if (handler) walk(handler.node.body, (node) => void (node.kind === "name" && named.push(this.of(handler.scope.lookup(node.name)))));
    const entity = named.find((unit) => unit?.role === "entity");
    return (
      own.find(isAboutSomething) ?? entity ?? called.find((unit) => isAboutSomething(unit) && !isDataAccess(unit!)) ?? own[1] ?? own[0]
    );
  }

  private add(file: SourceFile): void {
    const path = posix.join(this.service, file.path);
    const module = path.replace(/\.\w+$/, "").replace(/\/(__init__|index)$/, "");
    const unit = (name: string, qualified: string, line: number): Unit =>
      this.model.unit({ name, qualified, role: "other", service: this.service, file: path, line });
    const classes = new Map<ClassNode, Unit>();
    let [hasFunctions, hasValues] = [false, false];
    walk(file.body, (node) => {
      if (node.kind === "class" && node.name) classes.set(node, unit(node.name, `${module}.${node.name}`, file.lineAt(node.start)));
      hasFunctions ||= node.kind === "function";
      hasValues ||= node.kind === "type" || (node.kind === "call" && textOf(file, node.callee) !== "require") || node.kind === "object";
      return node.kind !== "class" && node.kind !== "function";
    });
    const largest = [...classes].sort(([a], [b]) => b.end - b.start - (a.end - a.start))[0]?.[1];
    const isBarrel = !hasValues && /(^|\/)(__init__|index)\.\w+$/.test(path);
    const rest = hasFunctions || (!largest && !isBarrel) ? unit(module, module, 1) : largest;
    this.files.set(file.path, { file, classes, rest });
  }
}
