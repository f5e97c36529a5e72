import assert from "node:assert/strict";
import { compiled, expressApp } from "../support/apps";

async function typesIn(code: string, files = {}) {
  const { text } = await compiled(
    expressApp({
      "tsconfig.json": `{"compilerOptions": {"emitDecoratorMetadata": true}}`,
      "server.ts": `import express from "express";\nimport { Container, Inject, Service } from "typedi";\n${code}\nexpress().listen(1);`,
      ...files,
    }),
  );
  return [...text("shared/server.ts").matchAll(/designType\("[\w:]+", (.*?)\)/g)].map(([, type]) => type);
}

describe("the type that tsc would give a decorator", () => {
  it("is the class of an injected field, in a base class with no decorator", async () =>
    assert.deepEqual(await typesIn(`@Service() class Db {}\nabstract class Store { @Inject() db: Db; }`), ["Db"]));

  it("is a generic class, less its arguments", async () =>
    assert.deepEqual(await typesIn(`class Store<T> {}\n@Service() class A { constructor(store: Store<string>) {} }`), ["[Store]"]));

  it("is a package's class, and not its interface", async () => {
    const code = `import { Pool, PoolConfig } from "pg";\nContainer.set(Pool, {});
@Service() class A { constructor(pool: Pool, config: PoolConfig) {} }`;
    assert.deepEqual(await typesIn(code), ["[Pool, Object]"]);
  });

  it("is the class of any field, unless that may not be there yet", async () => {
    const code = `import { prop } from "@typegoose/typegoose";\nimport { Far } from "./far";\nimport { Back } from "./back";\nclass Early {}
export class A { @prop() a: Early; @prop() b: Far; @prop() c: Back; @prop() d: Late; }\nclass Late {}`;
    const files = { "far.ts": "export class Far {}", "back.ts": `import { A } from "./server";\nexport class Back { a = () => new A(); }` };
    assert.deepEqual(await typesIn(code, files), ["Early", "Far", "Object", "Object"]);
  });
});
