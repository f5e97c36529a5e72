import assert from "node:assert/strict";
import { withOwnChannels } from "../../src/local/parameters";

describe("an env file", () => {
  it("has its queues and topics moved to the local stack", () => {
    const given = {
      JOBS_QUEUE_URL: "http://localhost:4566/000000000000/jobs.fifo",
      TOPIC: "arn:aws:sns:eu-west-1:000000000000:events",
      PAGE: "https://example.com/queue/jobs",
    };
    assert.deepEqual(withOwnChannels(given, "http://127.0.0.1:1"), {
      JOBS_QUEUE_URL: "http://127.0.0.1:1/123456789012/jobs.fifo",
      TOPIC: "arn:aws:sns:us-east-1:123456789012:events",
      PAGE: given.PAGE,
    });
  });
});
