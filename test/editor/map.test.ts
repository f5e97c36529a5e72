import assert from "node:assert/strict";
import { assetPath } from "../../src/assets";
import type { Blueprint } from "../../src/blueprint/types";
import { compile } from "../../src/pipeline";
import { fold, type Graph, graphOf, search, touchedBy } from "../../webview/map/graph";
import { layOut, NODE_HEIGHT } from "../../webview/map/layout";

describe("the map", () => {
  let blueprint: Blueprint;
  before(async () => (blueprint = (await compile(assetPath("test", "apps", "coffee", "app"), "plan")).blueprint!));

  it("leads from a schedule through its function to its table", () => {
    const touched = touchedBy(graphOf(blueprint), ["schedule job-restock-to-par"]);
    assert.deepEqual([...touched], ["schedule job-restock-to-par", "function job-restock-to-par", "table ${MENU_TABLE}"]);
  });

  const reachedFrom = (graph: Graph, route: string): string[] =>
    [...touchedBy(graph, [`endpoint ${route}`])].filter((id) => !/^(endpoint|table)/.test(id)).sort();

  it("leads through a queue to its consumer, and through the bus to each of several", () => {
    const graph = graphOf(blueprint);
    assert.deepEqual(reachedFrom(graph, "POST /api/v1/orders/{orderId}/ready"), [
      "function notify-order-ready",
      "function post-orders-ready",
      "queue notify-order-ready",
    ]);
    assert.deepEqual(reachedFrom(graph, "POST /api/v1/orders/{orderId}/collect"), [
      "bus post-orders-collect",
      "function award-points",
      "function post-orders-collect",
      "function record-sales",
      "queue award-points",
      "queue record-sales",
    ]);
    assert.equal(layOut(search(graph, "bus")).curves.filter(({ isDelivery }) => isDelivery).length, 4);
  });

  it("puts consumers right below the function that sets them off", () => {
    const labels = layOut(graphOf(blueprint)).columns[1].map(({ label }) => label);
    assert.match(labels.join(), /post-orders-ready,notify-order-ready,post-orders-collect,award-points,record-sales/);
  });

  it("has every function of the Flask app, each with something that starts it", async () => {
    const planned = (await compile(assetPath("test", "apps", "ecommerce", "app"), "plan")).blueprint!;
    const graph = graphOf(planned);
    for (const { name } of planned.lambda_functions)
      assert.ok(
        graph.edges.some(({ to }) => to === `function ${name}`),
        name,
      );
    assert.deepEqual(
      reachedFrom(graph, "POST /api/orders").filter((id) => id.startsWith("function")),
      ["function create-pick-list", "function post-orders", "function schedule-delivery"],
    );
  });

  it("lays out every node within the picture, with none on another, folded or not", () => {
    for (const graph of [graphOf(blueprint), fold(graphOf(blueprint), () => false)]) {
      const { columns, width, height } = layOut(graph);
      assert.equal(columns.flat().length, graph.nodes.length);
      for (const column of columns) {
        column.forEach((box, index) =>
          assert.ok(box.y + NODE_HEIGHT <= (column[index + 1]?.y ?? height) && box.y > 0 && box.x + box.width <= width),
        );
      }
    }
  });
});
