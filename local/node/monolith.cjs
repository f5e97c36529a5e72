// Preloaded into a monolith: whatever address it asks for, its first server listens on samshift's loopback port, and any
// other on a free one.
require("./aws-hosts.cjs");
require("./contained.cjs");
const { Server } = require("node:http");

const { listen } = Server.prototype;
let port = Number(process.env.SAMSHIFT_PORT);

Server.prototype.listen = function (...given) {
  const address = { host: "127.0.0.1", port };
  port = 0;
  return listen.call(this, address, ...given.filter((argument) => typeof argument === "function"));
};
