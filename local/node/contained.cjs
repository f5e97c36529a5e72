// Keeps a monolith from connecting to anything but the loopback ports in SAMSHIFT_OWN_PORTS, and notes each attempt.
const { appendFileSync } = require("node:fs");
const { Socket } = require("node:net");

const { SAMSHIFT_OWN_PORTS = "", SAMSHIFT_REFUSED } = process.env;
const { connect } = Socket.prototype;

function connectToOwn(...given) {
  // net.connect passes its arguments on as one list.
  const [first, second] = given.flat();
  const { port, host, path } = typeof first === "object" ? first : { port: Number(first), host: second };
  const name = (typeof host === "string" && host) || "localhost";
  const isOwn = ["127.0.0.1", "localhost", "::1"].includes(name) && SAMSHIFT_OWN_PORTS.split(",").includes(String(port));
  if (isOwn || path || !port) return connect.apply(this, given);
  appendFileSync(SAMSHIFT_REFUSED, `${name}:${port}\n`);
  const error = Object.assign(new Error(`samshift verify did not start ${name}:${port}`), { code: "ECONNREFUSED" });
  // Until then, writes are held back as they are for any connection that is being made.
  this.connecting = true;
  setImmediate(() => this.destroy(error));
  return this;
}

// npm only starts the app, and may have to fetch tsx for that.
if (SAMSHIFT_REFUSED && !/\bnp[mx](-cli\.js)?$/.test(process.argv[1] ?? "")) Socket.prototype.connect = connectToOwn;
