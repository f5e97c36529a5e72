/**
 * Generates cases by trying requests on the running monolith. The analysis says what each route may take, and each refusal
 * says what to change. Routes are tried in rounds, as one route's answer is often what another needs: first signing in, then
 * making things, then using them, and last removing them.
 */
import { isSafeMethod } from "../../../runtime/facade/match";
import type { Observation } from "../../../runtime/facade/observe";
import type { Analysis, Route } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { textOf } from "../../analysis/languages/syntax";
import { Client } from "../cases/client";
import { settled } from "../cases/replay";
import { isAccepted, isSuccess } from "../cases/values";
import { errorIn } from "../sides/printed";
import type { RigOptions, Side } from "../sides/rig";
import type { Settings } from "../sides/settings";
import type { Case } from "../types";
import { codeOf, Definitions } from "../../analysis/fields/code";
import { constantsFor } from "./constants";
import { Draft, type Overrides, type Request } from "./draft";
import { FieldFinder } from "../../analysis/fields/fields";
import { type Identity, Memory, PARTY } from "./memory";
import { headersIn } from "../../analysis/fields/reads";
import { refusesCredentials, withoutEcho } from "./refusals";
import { seeded, snake } from "./samples";
import { signInEveryone } from "./sign-in";
import { spoiled, variantsOf } from "./variants";

const MAX_ROUNDS = 6;
const MAX_TRIES = 30;
/** A route is given up after this many requests that end the monolith, or that fail only after the app's own retries. */
const MAX_COSTLY = 4;
const MAX_REFUSALS = 4;
const SLOW_MS = 2000;
const UNDOES = /cancel|(log|sign)[-_]?out|archive|close|revoke|deactivate|disable|retire|remove|delete|password/i;

interface Reach {
  identity?: Identity;
  /** What makes a request to sign in succeed. */
  overrides?: Overrides;
}

/** `routes` are those that may be sent requests. */
export function generateCases(
  analysis: Analysis,
  routes: Route[],
  side: Side,
  settings: Settings,
  options: RigOptions = {},
): Promise<Case[]> {
  return new Explorer(analysis, routes, side, settings, options).run();
}

class Explorer {
  private readonly cases: Case[] = [];
  private readonly reached = new Map<Draft, Reach>();
  private readonly lastRefusals = new Map<Draft, Request>();
  /** The last error that the monolith printed for each. */
  private readonly errors = new Map<Draft, string>();
  private readonly refusals = new Map<Draft, Set<string>>();
  private readonly costly: Draft[] = [];
  private readonly random = seeded(1);
  private readonly client: Client;
  private readonly memory: Memory;
  private readonly drafts: Draft[];
  /** One that the app's CORS settings allow, if they name any. */
  private readonly origin: string;
  private serial = 0;

  constructor(
    private readonly analysis: Analysis,
    routes: Route[],
    private readonly side: Side,
    settings: Settings,
    private readonly options: RigOptions,
  ) {
    const guarded = routes.filter(({ auth }) => auth.requirement !== "none");
    const modules = new Set(guarded.flatMap(codeOf).map(({ file }) => file));
    const headers = [...modules].flatMap(headersIn).filter((name) => /key|token|auth|secret/.test(name) && !name.includes("idempot"));
    const definitions = new Definitions(analysis.project);
    const allowed = Object.entries(settings.variables).find(([name]) => /ORIGIN/.test(name))?.[1];
    this.origin = /https?:\/\/[\w.:-]+/.exec(allowed ?? "")?.[0] ?? "https://example.com";
    this.client = new Client(side.url, settings.variables);
    this.memory = new Memory(settings, [...new Set(headers)], routes);
    this.drafts = routes.map((route) => {
      const text = codeOf(route)
        .map(({ file, node }) => textOf(file, node))
        .join("\n");
      return new Draft(
        route,
        new FieldFinder(route, definitions, analysis.tables).find(),
        this.memory,
        text,
        constantsFor(route, analysis.project),
      );
    });
  }

  async run(): Promise<Case[]> {
    const undoes = ({ route }: Draft) => route.method === "DELETE" || (!isSafeMethod(route.method) && UNDOES.test(route.path));
    const doing = this.drafts.filter((draft) => !undoes(draft)).sort((a, b) => stageOf(a.route) - stageOf(b.route));
    const reading = doing.filter(({ route }) => isSafeMethod(route.method));

    await signInEveryone(this.analysis, this.drafts, this.memory, this.reach.bind(this));
    await this.reachAll(doing);
    await this.repeat(reading, "after the writes");
    for (const draft of doing.toSorted((a, b) => Number(reading.includes(a)) - Number(reading.includes(b)))) await this.vary(draft);
    await this.reachAll(doing, 1);
    for (const draft of reading) await this.varyRouting(draft);
    for (const draft of this.drafts.filter(undoes).sort((a, b) => this.undoRank(b) - this.undoRank(a))) {
      await this.reachAll([draft]);
      await this.vary(draft);
    }
    await this.repeat(reading, "at the end");
    for (const [draft, request] of this.lastRefusals) if (!this.reached.has(draft)) await this.keep(draft, request, "never accepted");
    for (const [draft, error] of this.errors)
      if (!this.reached.has(draft)) this.options.progress?.(`${draft.route.key} fails on the monolith: ${error}`);
    for (const path of [...this.analysis.app.descriptionPaths, "/no-such-path"])
      await this.keep(undefined, { method: "GET", path }, `GET ${path}`);
    return this.cases;
  }

  /** Higher goes first: what was made last may be part of what was made earlier, and signing out ends everything. */
  private undoRank({ route }: Draft): number {
    if (/out$|password/i.test(route.path)) return -Infinity;
    const made = [...this.reached.keys()].findLastIndex((maker) => makes(maker.route, route));
    return made + route.path.split("/").length / 100 + Number(route.method !== "DELETE") / 1000;
  }

  /** When nothing more can be reached, new things are made: a route may need one that has not been used yet. */
  private async reachAll(drafts: Draft[], rounds = MAX_ROUNDS): Promise<void> {
    const left = () => drafts.filter((draft) => !this.reached.has(draft));
    let hasRenewed = false;
    for (let round = 0; round < rounds && left().length > 0; round++) {
      const before = this.reached.size;
      for (const draft of left()) {
        draft.restart();
        await this.reach(draft);
      }
      if (this.reached.size > before || left().length === 0) continue;
      if (hasRenewed) return;
      hasRenewed = true;
      await this.renewFor(left());
    }
  }

  private async renewFor(drafts: Draft[]): Promise<void> {
    for (const [maker, { overrides }] of [...this.reached]) {
      const isNeeded = drafts.some(
        ({ route, slots }) =>
          makes(maker.route, route) || (isMaker(maker.route) && slots.some(({ field }) => PARTY.test(snake(field.name)))),
      );
      if (!overrides && isNeeded) await this.reach(maker);
    }
  }

  private async reach(draft: Draft, overrides?: Overrides, maxTries = MAX_TRIES): Promise<Request | undefined> {
    const identities = this.identitiesFor(draft);
    const tried = new Set<string>();
    // To be refused as one person does not use up a try.
    for (let tries = 0, who = 0; tries < maxTries + who && who < identities.length; tries++) {
      if (this.costly.filter((each) => each === draft).length >= MAX_COSTLY) break;
      const identity = identities[who];
      const request = signed(draft.build(this.serial + 1, overrides), identity);
      if (tried.has(JSON.stringify(request))) {
        draft.revise({ status: 400, headers: {}, cookies: {}, body: "" }, this.random);
        continue;
      }
      tried.add(JSON.stringify(request));
      const start = performance.now();
      this.side.printed?.clear();
      const answer = await this.send(request, draft.route);
      if (isAccepted(answer)) {
        this.serial++;
        draft.accept();
        this.memory.learn(this.add(draft, request, "valid"), draft.route, answer, identity);
        this.reached.set(draft, { identity, overrides });
        return request;
      }
      const { status } = answer;
      if (status === 0 || (status >= 500 && performance.now() - start > SLOW_MS)) this.costly.push(draft);
      // That the last of all identities is refused says least.
      if (status > 0 && (status !== 401 || !this.lastRefusals.has(draft))) this.lastRefusals.set(draft, request);
      this.keepIfNew(draft, request, answer);
      if (draft.reshape(answer, await this.errorBehind(answer, draft))) continue;
      if (identities.length > 1 && refusesCredentials(answer)) who++;
      // A guard may fail on a token that lacks a claim. The request is revised once all have had their turn.
      else if (status >= 500 && identity) identities.push(...identities.splice(who, 1));
      else draft.revise(answer, this.random);
    }
    draft.revert();
    return undefined;
  }

  /** The refusals that are met on the way to a success are the app's rules at work, so the first few that differ are cases too. */
  private keepIfNew(draft: Draft, request: Request, { status, body }: Observation): void {
    const known = this.refusals.get(draft) ?? new Set();
    const kind = `${status} ${JSON.stringify(withoutEcho(body)).replace(/[\w-]*(\d|sample)[\w-]*/g, "")}`;
    if (status < 400 || status >= 500 || status === 401 || known.has(kind) || known.size >= MAX_REFUSALS) return;
    this.refusals.set(draft, known.add(kind));
    this.add(draft, request, "refused on the way");
  }

  /** A failure says little, but what the monolith prints of it often names the field that it missed. */
  private async errorBehind({ status }: Observation, draft: Draft): Promise<string> {
    if (status > 0 && status < 500) return "";
    const printed = (await this.side.printed?.read()) ?? "";
    const error = errorIn(printed);
    if (error) this.errors.set(draft, error);
    return printed;
  }

  /** Those that have worked come first, so that one person makes things and then owns them. */
  private identitiesFor({ route }: Draft): (Identity | undefined)[] {
    const worked = new Set([...this.reached.values()].map(({ identity }) => identity));
    const rank = (identity: Identity) => Number(worked.has(identity)) * 2 + (identity.isMinted ? -1 : Number(identity.isPrivileged));
    const known = [
      ...(/refresh/.test(route.path) ? this.memory.refreshers.slice(-1) : []),
      ...this.memory.identities.toSorted((a, b) => rank(b) - rank(a)),
    ];
    return route.auth.requirement === "none" ? [undefined, ...known] : [...known, undefined];
  }

  private async repeat(drafts: Draft[], name: string): Promise<void> {
    for (const draft of drafts.filter((known) => this.reached.has(known))) {
      await this.keep(draft, signed(draft.build(++this.serial), this.reached.get(draft)!.identity), name);
    }
  }

  private async vary(draft: Draft): Promise<void> {
    const reach = this.reached.get(draft);
    if (!reach) return;
    const send = (name: string, identity: Identity | undefined, overrides?: Overrides) =>
      this.keep(draft, signed(draft.build(++this.serial, { ...reach.overrides, ...overrides }), identity), name);
    const { id: _id, name: _name, ...earlier } = this.cases.findLast((step) => step.name === `${draft.route.key}: valid`)!;
    if (!isSafeMethod(draft.route.method)) await this.keep(draft, earlier, "a second time");
    for (const [name, request] of spoiled(earlier)) await this.keep(draft, request, name);
    if (reach.identity) {
      const forged = Object.fromEntries(
        Object.entries(reach.identity.headers).map(([name, value]) => [name, value.replace(/\{\{.*?\}\}/g, "wrong")]),
      );
      const isAlike = ({ headers }: Identity) => Object.keys(headers).join() === Object.keys(reach.identity!.headers).join();
      const ordinary = this.memory.identities.find((other) => other !== reach.identity && !other.isPrivileged && isAlike(other));
      await send("without credentials", undefined);
      await send("with wrong credentials", { headers: forged, isPrivileged: false });
      if (ordinary) await send("as someone else", ordinary);
    }
    for (const { name, overrides } of variantsOf(draft, this.serial + 1)) await send(name, reach.identity, overrides);
  }

  /** The gateway matches requests differently from the frameworks, so this is where a migration is likeliest to differ. */
  private async varyRouting(draft: Draft): Promise<void> {
    const reach = this.reached.get(draft);
    if (!reach) return;
    const request = signed(draft.build(this.serial), reach.identity);
    const path = request.path.replace(/^[^?]{2,}/, (pathname) => (pathname.endsWith("/") ? pathname.slice(0, -1) : `${pathname}/`));
    const preflight = { origin: this.origin, "access-control-request-method": "GET" };
    await this.keep(draft, { ...request, method: "HEAD", headers: { ...request.headers, origin: this.origin } }, "as HEAD, from a browser");
    await this.keep(draft, { ...request, path }, "with the other ending");
    await this.keep(draft, { method: "OPTIONS", path: request.path, headers: preflight }, "its preflight");
  }

  /** In Express 4, a rejected promise ends the monolith, also one in the background. Such a request has the status 0. */
  private async send(request: Request, route?: Route): Promise<Observation> {
    const { side } = this;
    this.options.signal?.throwIfAborted();
    const answer = await this.client.send({ ...request, id: `g${this.cases.length + 1}` });
    const goesOn = isSuccess(answer.status) && factsOf(route?.facts ?? [], "detached").length > 0;
    if (goesOn && side.dump) await settled(side.dump, route);
    return (goesOn || answer.status === 0) && (await side.revive?.()) ? { ...answer, status: 0 } : answer;
  }

  /** A request that gets no answer is no use as a case. */
  private async keep(draft: Draft | undefined, request: Request, name: string): Promise<void> {
    if ((await this.send(request, draft?.route)).status > 0) this.add(draft, request, name);
  }

  private add(draft: Draft | undefined, request: Request, name: string): Case {
    const step: Case = {
      id: `g${this.cases.length + 1}`,
      name: draft ? `${draft.route.key}: ${name}` : name,
      source: "generated",
      ...request,
    };
    this.cases.push(step);
    return step;
  }
}

/** Listings show what is there, makers add to it, and the rest need one or the other. */
function stageOf({ method, path }: Route): number {
  return path.includes("{") ? (isSafeMethod(method) ? 2 : 3) : isSafeMethod(method) ? 0 : 1;
}

const isMaker = ({ method, path }: Route): boolean => method === "POST" && /s\/?$/.test(path);
const makes = (maker: Route, user: Route): boolean => maker.method === "POST" && user.path.startsWith(maker.path.replace(/\/?$/, "/{"));
const signed = (request: Request, identity?: Identity): Request =>
  identity ? { ...request, headers: { ...request.headers, ...identity.headers } } : request;
