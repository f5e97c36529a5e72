import assert from "node:assert/strict";
import { appOf, compiled } from "../support/apps";

const APP = `import asyncio, boto3, fastapi
app = fastapi.FastAPI()
async def work(): boto3.resource("dynamodb").Table("a").scan()
@app.get("/")
async def index(wanted: bool):
`;

describe("a task that is kept", () => {
  for (const [name, body, count] of [
    ["is awaited", "task = asyncio.create_task(work())\n  await task", 0],
    ["is gathered", "tasks = [asyncio.create_task(work()) for _ in 'ab']\n  await asyncio.gather(*tasks)", 0],
    ["is only sometimes awaited", "task = asyncio.create_task(work())\n  if wanted: await task", 1],
    ["is waited for with a time limit", "task = asyncio.create_task(work())\n  await asyncio.wait([task], timeout=1)", 1],
  ] as const) {
    it(`is ${count ? "" : "not "}detached if it ${name}`, async () => {
      const { blueprint } = await compiled(appOf({ "app.py": `${APP}  ${body}`, "requirements.txt": "fastapi\nboto3" }));
      assert.equal(blueprint.detached_work.length, count);
    });
  }
});
