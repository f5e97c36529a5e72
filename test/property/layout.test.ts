import assert from "node:assert/strict";
import { join } from "node:path";
import { APPS, compiled } from "../support/apps";
import { randomFrom } from "../support/random";
import { meaningOf, withOtherLayout } from "./layout";

describe("an app with comments and line breaks in random places", function () {
  this.timeout(60_000);
  for (const [index, name] of ["todo", "coffee", "bookings", "fleet", "ecommerce", "helpdesk", "tasks-postgres"].entries())
    it(`gives the same code (${name})`, async () => {
      const app = join(APPS, name, "app");
      const [clean, scattered] = [await compiled(app), await compiled(await withOtherLayout(app, randomFrom(index + 1)))];
      assert.deepEqual(meaningOf(scattered.files), meaningOf(clean.files));
    });
});
