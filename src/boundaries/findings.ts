/** What stands in the way of a split. */
import { groupBy } from "../collections";
import type { Place } from "../errors";
import type { Split } from "./contexts";
import { distinct, type Effect, isAccess, type Member, ranked } from "./model";
import { type Finding, SHARED } from "./types";
import { listed, subjectOf } from "./words";

/** A god object has many members and reaches into several other contexts, or is simply vast. */
const GOD = { members: 20, contexts: 3, vast: 40 };

const REST = "the rest";

const placeOf = ({ file, line }: Place): Place => ({ file, line });

export function findingsOf(split: Split): Finding[] {
  return [distributedMonolith, sharedTables, godObjects, crossInheritance, implicitEvents].flatMap((find) => find(split));
}

function godObjects({ model, crossings }: Split): Finding[] {
  const outgoing = groupBy(crossings, ({ from }) => from);
  return [...model.members].flatMap(([unit, members]): Finding[] => {
    const reached = distinct((outgoing.get(unit.id) ?? []).map((each) => each.to_service));
    if (members.length < (reached.length >= GOD.contexts ? GOD.members : GOD.vast)) return [];
    const clusters = memberClusters(members);
    const what = `${unit.id} has ${members.length} methods${reached.length > 0 ? ` and reaches into ${listed(reached)}` : ""}.`;
    const sizes = clusters
      .filter((each) => each.name !== REST && each.members.length > 1)
      .map((each) => `${each.name} (${each.members.length})`);
    const advice = `Split it before moving it. Its methods ${sizes.length > 0 ? `cluster around ${listed(sizes)}` : "form no clusters"}.`;
    return [{ kind: "god-object", subject: unit.id, what, advice, clusters, ...placeOf(unit) }];
  });
}

/** Each member joins the most used of its fields and collaborators, leaving aside those that most members use. */
function memberClusters(members: Member[]): NonNullable<Finding["clusters"]> {
  const telling = ranked(members.flatMap(({ uses }) => distinct(uses).map((name) => [name, 1] as const))).filter(
    ([, count]) => count > 1 && count <= members.length / 2,
  );
  const groups = groupBy(members, ({ uses }) => telling.find(([name]) => uses.includes(name))?.[0] ?? "");
  const clusters = [...groups].map(([name, group]) => ({ name, members: distinct(group.map((member) => member.name)) }));
  return clusters
    .sort((a, b) => Number(!a.name) - Number(!b.name) || b.members.length - a.members.length)
    .map((each) => ({ ...each, name: each.name || REST }));
}

function crossInheritance({ crossings }: Split): Finding[] {
  return [
    ...groupBy(
      crossings.filter(({ type }) => type === "inheritance"),
      ({ to }) => to,
    ),
  ].map(([base, heirs]) => ({
    kind: "cross-domain-inheritance",
    subject: base,
    what: `${base} (${heirs[0]!.to_service}) is extended by ${listed(heirs.map((heir) => `${heir.from} (${heir.from_service})`))}.`,
    advice: "Inheritance cannot cross a service boundary. Copy the fields that are needed, or move the base to shared code.",
    ...placeOf(heirs[0]!),
  }));
}

function sharedTables({ model, contextOf, ownerOf }: Split): Finding[] {
  return [...groupBy(model.effects.filter(isAccess), ({ subject }) => subject)].flatMap(([table, accesses]): Finding[] => {
    const owner = ownerOf(table);
    const foreign = accesses.filter(({ unit }) => ![owner, SHARED].includes(contextOf(unit.id)));
    if (!owner || foreign.length === 0) return [];
    const contextsIn = (effects: Effect[]): string => listed(distinct(effects.map(({ unit }) => contextOf(unit.id))));
    const writes = foreign.filter(({ kind }) => kind === "write");
    const isAtomic = writes.some(({ transaction }) => transaction);
    const placesIn = (effects: Effect[]): number => distinct(effects.map(({ file, line }) => `${file}:${line}`)).length;
    const ownWrites = accesses.filter(({ kind, unit }) => kind === "write" && contextOf(unit.id) === owner);
    const decision = isAtomic || placesIn(writes) > placesIn(ownWrites) ? "merge" : "synchronise";
    const advice =
      decision === "merge"
        ? `Merge ${contextsIn(writes)} with ${owner}, ${isAtomic ? "since the writes are part of a transaction that would become a saga" : "or give it the table, since its writes outnumber the owner's"}.`
        : `Synchronise: ${writes.length > 0 ? `send each write to ${owner} as a command, and ` : ""}read from its API or from a copy that its events feed. Merge only if stale data cannot be borne.`;
    const what = `${table} belongs to ${owner} and is ${writes.length > 0 ? `written by ${contextsIn(writes)}` : `read by ${contextsIn(foreign)}`}.`;
    return [
      {
        kind: "shared-table",
        subject: table,
        what,
        advice,
        decision,
        ...placeOf(writes[0] ?? foreign[0]!),
      },
    ];
  });
}

function implicitEvents({ model: { effects }, contextOf }: Split): Finding[] {
  const advice = "It lives in one process, so it stops at a service boundary. Publish it to a queue or an event bus.";
  const channels = groupBy(
    effects.filter(({ isInProcess }) => isInProcess),
    ({ subject }) => subject,
  );
  const emitted = [...channels].flatMap(([subject, all]) => {
    const [senders, listeners] = ["publish", "subscribe"].map((kind) =>
      distinct(all.filter((each) => each.kind === kind).map(({ unit }) => unit.id)),
    );
    if (senders!.length === 0 || listeners!.length === 0) return [];
    return [
      {
        subject,
        what: `${subject} goes from ${listed(senders!)} to ${listed(listeners!)} in memory.`,
        ...placeOf(all.find(({ kind }) => kind === "publish")!),
      },
    ];
  });
  const handedOver = effects.filter(
    ({ kind, unit, worker }) => kind === "background" && worker && ![contextOf(unit.id), SHARED].includes(contextOf(worker.id)),
  );
  const started = [...groupBy(handedOver, ({ file, line }) => `${file}:${line}`).values()].map(([work]) => ({
    subject: work!.subject,
    what: `${contextOf(work!.unit.id)} starts ${work!.subject} in ${contextOf(work!.worker!.id)} and does not wait for it: an event in all but name.`,
    ...placeOf(work!),
  }));
  return [...emitted, ...started].map((found) => ({ kind: "implicit-events", advice, ...found }));
}

function distributedMonolith({ model: { units, effects, tables } }: Split): Finding[] {
  const services = distinct(units.map(({ service }) => service)).filter((service) => service !== ".");
  if (services.length < 2) return [];
  const uses = [
    ...effects.filter(isAccess),
    ...tables.flatMap(({ name, entity }) => (entity ? [{ subject: name, unit: entity, ...placeOf(entity) }] : [])),
  ];
  const shared = [
    ...groupBy(
      uses.filter(({ unit }) => unit.service !== "."),
      ({ subject }) => subject,
    ),
  ].flatMap(([table, all]) => {
    const users = distinct(all.map(({ unit }) => unit.service));
    return users.length > 1 ? [{ what: `${listed(users)} share the table ${table}`, place: all[0]! }] : [];
  });
  const calls = effects.flatMap((effect) => {
    const words = effect.kind === "external" ? subjectOf(effect.subject.split(".")[0]!) : [];
    const to = services.find((service) => words.length > 0 && words.every((word) => subjectOf(service.split("/").at(-1)!).includes(word)));
    return to && to !== effect.unit.service && !/gateway|bff/i.test(effect.unit.service)
      ? [{ from: effect.unit.service, to, place: effect }]
      : [];
  });
  // One call is a dependency. It is chatter when the callee calls on in turn, or when one service calls another in many places.
  const chatter = calls
    .filter(
      ({ from, to }) =>
        calls.some((other) => other.from === to) || calls.filter((other) => other.from === from && other.to === to).length >= 3,
    )
    .map(({ from, to, place }) => ({ what: `${from} waits for ${to} over HTTP`, place }));
  const evidence = [...shared, ...chatter];
  if (evidence.length === 0) return [];
  return [
    {
      kind: "distributed-monolith",
      subject: listed(services),
      what: `These services cannot change or fail apart: ${distinct(evidence.map(({ what }) => what)).join("; ")}.`,
      advice: "Consolidate first: merge them into one deployable, give each table one owner, and only then split along the contexts.",
      ...placeOf(evidence[0]!.place),
    },
  ];
}
