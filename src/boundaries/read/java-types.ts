/** Resolves names as the Java compiler does, so that classes of one name in different packages stay apart. */
import { groupBy } from "../../collections";
import type { Annotation, JavaMember, JavaType, JavaTypeName, JavaValue } from "../../analysis/languages/java";
import { commonLength } from "../words";

const MAX_CONSTANT_DEPTH = 10;

export const qualifiedName = ({ file, name }: JavaType): string => (file.package ? `${file.package}.${name}` : name);

export const annotationOf = ({ annotations }: JavaType | JavaMember, name: RegExp): Annotation | undefined =>
  annotations.find((annotation) => name.test(annotation.name));

export const withArguments = (names: (JavaTypeName | undefined)[]): JavaTypeName[] =>
  names.flatMap((name) => (name ? [name, ...withArguments(name.args)] : []));

export class JavaTypes {
  private readonly byName: Map<string, JavaType[]>;

  constructor(readonly all: JavaType[]) {
    this.byName = groupBy(all, qualifiedName);
  }

  resolve(from: JavaType, name: string | undefined): JavaType | undefined {
    if (!name || from.typeParameters.includes(name)) return undefined;
    const { imports, package: home } = from.file;
    const [head, ...rest] = name.split(".");
    const inPackage = (inner: string): string => (home ? `${home}.${inner}` : inner);
    const enclosing = from.name.split(".").map((_, index, parts) => inPackage([...parts.slice(0, parts.length - index), name].join(".")));
    const imported = imports.find((each) => each.name.endsWith(`.${head}`));
    const outside = imported
      ? [[imported.name, ...rest].join(".")]
      : [inPackage(name), ...imports.filter((each) => each.name.endsWith(".*")).map((each) => each.name.slice(0, -1) + name), name];
    const found = [...enclosing, ...outside].map((candidate) => this.byName.get(candidate)).find(Boolean);
    // Two modules may each have a class of one qualified name.
    const nearness = ({ file }: JavaType): number => commonLength([file.path.split("/"), from.file.path.split("/")]);
    return found?.reduce((best, type) => (nearness(type) > nearness(best) ? type : best));
  }

  /** A type and those of the app that it extends or implements, nearest first. */
  ancestry(type: JavaType): JavaType[] {
    const line = new Set([type]);
    for (const each of line) for (const { name } of [...each.extends, ...each.implements]) line.add(this.resolve(each, name) ?? type);
    return [...line];
  }

  /** The declared type of a variable or field, and the type in whose file that name is written. */
  variable(type: JavaType, member: JavaMember, name: string | undefined): { written: JavaTypeName; owner: JavaType } | undefined {
    if (name === undefined) return undefined;
    const local = member.variables.get(name);
    if (local) return { written: local, owner: type };
    const found = this.field(type, name);
    return found?.field.type && { written: found.field.type, owner: found.owner };
  }

  /** A value as text, through constants and `+`, with `*` for each part that is not known. */
  text(from: JavaType, value: JavaValue | undefined, depth = 0): string {
    if (value?.kind === "string") return value.text;
    if (value?.kind === "sum") return value.parts.map((part) => this.text(from, part, depth)).join("");
    if (value?.kind !== "name" || depth > MAX_CONSTANT_DEPTH) return "*";
    const name = value.name.split(".").at(-1)!;
    const parentOf = (dotted: string): string => dotted.slice(0, dotted.lastIndexOf("."));
    const imported = from.file.imports.filter((each) => each.isStatic).map((each) => parentOf(each.name));
    const holders = value.name.includes(".") ? [parentOf(value.name)] : [qualifiedName(from), ...imported];
    const found = holders.flatMap((holder) => this.resolve(from, holder) ?? []).flatMap((holder) => this.field(holder, name) ?? [])[0];
    return found ? this.text(found.owner, found.field.value, depth + 1) : "*";
  }

  /** The texts of the first of these attributes that the annotation has. */
  attribute(from: JavaType, annotation: Annotation | undefined, ...names: string[]): string[] {
    return (names.map((name) => annotation?.values.get(name)).find(Boolean) ?? []).map((value) => this.text(from, value));
  }

  private field(type: JavaType, name: string): { field: JavaMember; owner: JavaType } | undefined {
    for (const owner of this.ancestry(type)) {
      const field = owner.members.find((member) => member.kind === "field" && member.name === name);
      if (field) return { field, owner };
    }
    return undefined;
  }
}
