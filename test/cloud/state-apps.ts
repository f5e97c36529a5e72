/** One small app in each language that keeps sessions in memory and uploads on disk. */
import { appOf, expressApp } from "../support/apps";

export const nodeStateApp = (more = "") =>
  expressApp(
    {
      "app.js": `
        const fs = require("node:fs");
        const path = require("node:path");
        const express = require("express");
        const session = require("express-session");
        const multer = require("multer");

        const app = express();
        const storage = multer.diskStorage({ destination: "uploads/", filename: (req, file, done) => done(null, file.originalname) });
        const upload = multer({ storage });
        app.use(session({ secret: "test", resave: false, saveUninitialized: false }));
        app.use("/public", express.static("uploads"));

        app.post("/login", (req, res) => {
          req.session.user = "ada";
          res.end();
        });
        app.get("/me", (req, res) => (req.session.user ? res.send(req.session.user) : res.sendStatus(401)));
        app.post("/logout", (req, res) => req.session.destroy(() => res.end()));
        app.post("/files", upload.single("file"), (req, res) => res.send(req.file.filename));
        app.get("/files/:name", (req, res) => res.sendFile(req.params.name, { root: path.join(__dirname, "uploads") }));
        app.delete("/files/:name", async (req, res) => {
          await fs.promises.unlink(path.join("uploads", path.basename(req.params.name)));
          res.end();
        });
        ${more}
        app.listen(3000);`,
    },
    { "express-session": "^1.18.1", multer: "^2.0.0" },
  );

export const pythonStateApp = () =>
  appOf({
    "requirements.txt": "flask\nflask-session\n",
    "app.py": `
      import os

      from flask import Flask, request, send_from_directory, session
      from flask_session import Session
      from werkzeug.utils import secure_filename

      app = Flask(__name__)
      app.config["SESSION_TYPE"] = "filesystem"
      Session(app)


      @app.post("/login")
      def login():
          session["user"] = "ada"
          return ""


      @app.get("/me")
      def me():
          return session.get("user") or ("", 401)


      @app.post("/logout")
      def logout():
          session.clear()
          return ""


      @app.post("/files")
      def upload():
          file = request.files["file"]
          os.makedirs("uploads", exist_ok=True)
          file.save(os.path.join("uploads", secure_filename(file.filename)))
          return file.filename


      @app.get("/files/<name>")
      @app.get("/public/<name>")
      def download(name):
          return send_from_directory("uploads", name)


      @app.delete("/files/<name>")
      def delete(name):
          os.remove(os.path.join("uploads", secure_filename(name)))
          return ""`,
  });

export const enableAll = (blueprint) => blueprint.managed_state.forEach((item) => (item.enabled = true));

export const limitedApp = (more = "", version = "^8.0.0") =>
  expressApp(
    {
      "app.js": `
        const express = require("express");
        const rateLimit = require("express-rate-limit");

        const app = express();
        const perMinute = (max, options) => rateLimit({ windowMs: 60000, max, ...options });
        const remaining = (req, res) => res.json(req.rateLimit.remaining);
        const signIn = perMinute(2, { skipSuccessfulRequests: true });

        app.get("/health", (req, res) => res.end());
        app.use("/api", perMinute(3));
        app.get("/api/a", remaining);
        app.get("/api/b", remaining);
        app.post("/login", signIn, (req, res) => res.sendStatus(req.query.ok ? 200 : 401));
        app.post("/unlock", (req, res) => {
          signIn.resetKey(req.ip);
          res.end();
        });
        app.get("/brief", rateLimit({ windowMs: 1500, max: 1 }), remaining);
        ${more}
        app.listen(3000);`,
    },
    { "express-rate-limit": version },
  );
