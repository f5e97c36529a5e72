import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { KEY, startMessagesApi } from "../agents/messages-api";
import { SPRING_SHOP } from "../boundaries/spring-shop";
import { MARKUP } from "./apps";
import { copyApp, read, writeFiles } from "./files";
import { scratch, setMachineSettings, useWindow } from "./session";
import { eventually } from "./workbench";

describe("the boundaries of a Java app", () => {
  const root = join(scratch, "shop");
  const editsFile = join(root, "boundaries.edits.json");
  const files = Object.entries(SPRING_SHOP).map(([path, text]) => [path, text.replace('"products"', `"products${MARKUP}"`)] as const);
  const ui = useWindow(root, () => writeFiles(root, Object.fromEntries(files)));
  const button = (name: string | RegExp) => ui().panel.getByRole("button", { name });
  const scores = () => ui().panel.getByRole("region", { name: "Scores" }).innerText();

  it("shows scores, contexts, waves and findings, with markup as text, and writes nothing", async () => {
    const before = readdirSync(root);
    await ui().command("Find Service Boundaries");
    assert.match(await scores(), /TVD\s+19\.0% \(4\/21\)\s+TPD\s+81\.0%\s+Granularity\s+3 services\s+Coverage\s+81\.0% \(17\/21\)/);
    await ui().panel.getByRole("region", { name: "Waves" }).getByText("foundation").waitFor();
    await ui().panel.getByRole("article", { name: "cross-domain-inheritance" }).waitFor();
    await button(/^(catalog|product) \d/).press("Enter");
    await ui().panel.getByRole("definition").getByText(MARKUP).waitFor();
    assert.equal(await ui().panel.locator("b").count(), 0);
    assert.deepEqual(readdirSync(root), before);
  });

  it("renames and confirms a context by keyboard", async () => {
    await button("Rename…").press("Enter");
    await ui().answer("Rename", "Shop Window");
    await button(/^shop-window/)
      .and(ui().panel.locator(":focus"))
      .waitFor();
    for (const key of ["Tab", "Enter"]) await ui().page.keyboard.press(key);
    await button(/^shop-window.*confirmed/).waitFor();
    assert.deepEqual(JSON.parse(read(editsFile)).confirmed, ["shop-window"]);
  });

  it("has violations in Problems, and scores again as a class moves and moves back", async () => {
    await button(/^\d+ violations/).press("Enter");
    const violation = ui().problem(/Line \(order\) depends on Product \(shop-window\)/);
    await violation.waitFor();
    await ui()
      .problem(/OrderService \(order\) depends on ProductRepository.*Ln 3,/)
      .waitFor();
    await button(/^order \d/).press("Enter");
    await button("Move Line").press("Enter");
    await ui().pick("shop-window");
    await violation.waitFor({ state: "detached" });
    await ui().problem("Order (order) depends on Line (shop-window)").waitFor();
    await button(/^Undo: Move Line/).press("Enter");
    await violation.waitFor();
    await button("Move Gift").press("Enter");
    await ui().pick("shop-window");
    await eventually(async () => assert.match(await scores(), /TVD\s+14\.3% \(3\/21\)/));
  });

  it("keeps the edits when the view is closed and opened", async () => {
    const before = await scores();
    await button("Close").press("Enter");
    await ui().problem("depends on").waitFor({ state: "detached" });
    await ui().command("Find Service Boundaries");
    await button(/^shop-window.*confirmed/).waitFor();
    assert.equal(await scores(), before);
  });

  it("opens a finding at its line", async () => {
    await button("OrderService.java:10").press("Enter");
    await ui().page.locator(".tab.active", { hasText: "OrderService.java" }).waitFor();
    await ui().page.locator(".statusbar").getByText("Ln 10,").waitFor();
  });
});

describe("the boundaries of a TypeScript app and a Python app", () => {
  const root = join(scratch, "apps");
  let api: Awaited<ReturnType<typeof startMessagesApi>>;
  before(async () => {
    const proposal = { calls: [["Propose", { names: { loyalty: "rewards" } }]] as [string, object][] };
    api = await startMessagesApi(({ messages }) => (messages.length === 1 ? proposal : { text: `Says ${MARKUP}.` }));
  });
  after(() => api.close());
  const ui = useWindow(join(root, "all.code-workspace"), () => {
    for (const app of ["coffee", "ecommerce"]) copyApp(app, join(root, app));
    writeFiles(root, {
      "all.code-workspace": JSON.stringify({ folders: [{ path: "coffee" }, { path: "ecommerce" }] }),
      "coffee/mine.csv": "class,service\nOrderService,sales\nOrderRepository,sales\nMenuService,menu\nGhost,menu\n",
    });
    setMachineSettings({ "samshift.claude.baseUrl": api.url });
  });
  const button = (name: string | RegExp) => ui().panel.getByRole("button", { name });
  const card = (name: string) => ui().panel.getByRole("article", { name });
  const open = async (app: string, context: RegExp): Promise<void> => {
    await ui().command("Find Service Boundaries");
    await ui().pick(app);
    await button(context).waitFor();
  };
  const compareWith = async (choice: string): Promise<void> => {
    await button("Compare with…").click();
    await ui().pick(choice);
  };

  it("scores a mapping file beside the proposal, also on the classes that both map", async () => {
    await open("coffee", /^loyalty \d/);
    await compareWith("A mapping file");
    await ui().answer("Choose a mapping", join(root, "coffee", "mine.csv"));
    assert.match(await card("mine.csv").innerText(), /TVD\s+50\.0% \(1\/2\)[^]*2 services[^]*the 3 classes that all map[^]*app: Ghost/);
  });

  it("exports the decision record with every score", async () => {
    await button("Export…").click();
    await ui().answer("Folder for the decision record", "seams");
    await ui().page.locator(".tab.active", { hasText: "DECISION.md" }).waitFor();
    assert.match(read(root, "coffee", "seams", "DECISION.md"), /mine\.csv \| 50\.0%/);
    assert.match(read(root, "coffee", "seams", "dependencies.graphml"), /OrderService/);
    await card("mine.csv").getByRole("button", { name: "Remove" }).click();
    await card("mine.csv").waitFor({ state: "detached" });
  });

  it("asks before it sends an outline to Claude, and adopts its names", async () => {
    await ui().setClaudeKey(KEY);
    await compareWith("Claude's names");
    await ui().page.locator(".monaco-dialog-box").getByText("and no code").waitFor();
    assert.equal(api.requests.length, 0);
    await ui().confirm("Send");
    await card("claude").getByText(`Says ${MARKUP}.`).waitFor();
    await button("Adopt").click();
    await button(/^rewards \d/).waitFor();
    assert.deepEqual(JSON.parse(read(root, "coffee", "boundaries.edits.json")).renames, { loyalty: "rewards" });
  });

  it("maps a list of services by name", async () => {
    await open("ecommerce", /^payment \d/);
    await compareWith("A list of services");
    await ui().answer("Services", "orders, payments");
    await card("services").getByText("2 services").waitFor();
  });
});
