/** Calls through boto3 and both JavaScript SDKs. */
import { noteDefaults } from "../evaluate/assumed";
import { containerOf } from "../evaluate/collections";
import { symbolicKeysOf } from "../evaluate/symbolic-keys";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import type { External, Invocation, Site, Value } from "../evaluate/values";
import {
  argument,
  constant,
  defaultString,
  entry,
  flatten,
  isBlank,
  isNothing,
  knownString,
  lineage,
  optionsIn,
  optionsOf,
  patternsOf,
  somethingIn,
  UNDEFINED,
  UNKNOWN,
  union,
} from "../evaluate/values";
import { statementsOf } from "./partiql";
import { actionsOf, PHONE_NUMBERS, RESOURCE_FIELDS, serviceOf, TRANSACTION_ACTIONS } from "./aws-actions";

/** boto3 reads a subclass of `list` or `dict` as that list or dict. */
const plain = (value: Value): Value => containerOf(value) ?? value;

function fieldOf(input: Value | undefined, name: string): Value | undefined {
  // A package that merges or tidies parameters keeps the fields that it is given.
  const sources = new Set(optionsOf(input));
  for (const source of sources)
    if (source.kind === "external") for (const given of optionsIn(source.invocation?.positional ?? [])) sources.add(given);
  const found = [...sources].flatMap((source) => somethingIn(entry(plain(source), name)));
  return found.length > 0 ? union(found.map(plain)) : undefined;
}

/** What S3 also checks: a version, the source of a copy, and the tags or the ACL that come with an object. */
function furtherNeeds(operation: string, input: Value | undefined): [action: string, bucket?: Value][] {
  const verb = operation.match(/^(get|head|delete)_?object$/i)?.[1];
  if (verb && fieldOf(input, "VersionId")) return [[/delete/i.test(verb) ? "DeleteObjectVersion" : "GetObjectVersion"]];
  if (!/^(put|copy|upload|create_?multi)/i.test(operation) || /bucket|acl|tagging/i.test(operation)) return [];
  const has = (name: string): boolean => Boolean(fieldOf(input, name) ?? fieldOf(fieldOf(input, "ExtraArgs"), name));
  const given = fieldOf(input, "CopySource");
  const source = given?.kind === "external" && given.path.startsWith("encodeURI") ? given.invocation?.positional[0] : given;
  const parts = source?.kind === "text" ? source.parts : [source ?? UNKNOWN];
  const [head, ...rest] = knownString(parts[0]) === "/" ? parts.slice(1) : parts;
  const written = knownString(head)?.match(/^\/?([^/]+)\//)?.[1];
  const bucket = fieldOf(source, "Bucket") ?? (written ? constant(written) : knownString(rest[0])?.startsWith("/") ? head : undefined);
  const needs: ([string, Value?] | undefined | false)[] = [
    source && ["GetObject", bucket ?? UNKNOWN],
    has("ACL") && ["PutObjectAcl"],
    has("Tagging") && ["PutObjectTagging"],
  ];
  return needs.flatMap((need) => (need ? [need] : []));
}

const PICTURE_FIELDS = ["Image", "SourceImage", "TargetImage", "Document", "DocumentLocation"];

export function recordCall(machine: Machine, site: Site, service: string, operation: string, input: Value | undefined, own?: Value): void {
  const record = (action: string, resource = UNKNOWN, index?: Value): void => {
    noteDefaults(machine, resource);
    machine.record(site, { kind: "aws", service, action, resource, index, input });
  };
  if (service === "dynamodb" && /^transact/i.test(operation)) {
    // A list that looks empty is filled later, as by the body of a `with` block.
    const listed = flatten([fieldOf(input, "TransactItems")]);
    const items = listed.length > 0 ? listed : [UNKNOWN];
    const isRead = /get/i.test(operation);
    for (const [kind, action] of Object.entries(TRANSACTION_ACTIONS).filter(([name]) => (name === "Get") === isRead)) {
      for (const item of items) {
        if (item.kind !== "dict" || item.others.length > 0) record(action);
        else if (fieldOf(item, kind)) record(action, fieldOf(fieldOf(item, kind), "TableName"));
      }
    }
    return;
  }
  if (service === "dynamodb" && /execute/i.test(operation)) {
    const holders = flatten([fieldOf(input, "Statements") ?? fieldOf(input, "TransactStatements") ?? input ?? UNKNOWN]);
    for (const { action, table, index } of holders.flatMap((holder) => statementsOf(fieldOf(holder, "Statement"))))
      record(action, table, index);
    return;
  }
  if (service === "sns" && /^publish$/i.test(operation) && fieldOf(input, "PhoneNumber")) {
    record("Publish", constant(PHONE_NUMBERS));
    if (!RESOURCE_FIELDS.sns!.some((name) => fieldOf(input, name))) return;
  }
  // These read a picture or a document from S3 with their caller's permissions.
  for (const name of /^(rekognition|textract)$/.test(service) ? PICTURE_FIELDS : []) {
    const object = fieldOf(fieldOf(input, name), "S3Object");
    if (object) recordCall(machine, site, "s3", "GetObject", object);
  }
  if (service === "s3")
    for (const [action, bucket] of furtherNeeds(operation, input)) record(action, bucket ?? own ?? fieldOf(input, "Bucket"));
  for (const action of actionsOf(service, operation)) {
    const batch = optionsOf(fieldOf(input, "RequestItems")).flatMap((items) =>
      items.kind === "dict" ? [...[...items.props.keys()].map(constant), ...symbolicKeysOf(items)] : [],
    );
    const holder = service === "events" ? union(flatten([fieldOf(input, "Entries")])) : input;
    const given = (RESOURCE_FIELDS[service] ?? []).map((name) => fieldOf(holder, name)).find(Boolean);
    const named = given?.kind === "list" ? union(given.items) : given;
    // A retry passes the unprocessed part of the same batch, so its unknown tables add nothing.
    const resource = batch.length > 0 ? union(batch) : (own ?? named ?? (service === "events" ? constant("default") : undefined));
    const mayUseIndex = /^(Query|Scan)$/.test(action) && optionsOf(input).some((option) => option.kind !== "dict");
    const index = fieldOf(input, "IndexName");
    record(action, resource, index ?? (mayUseIndex ? UNKNOWN : undefined));
    // An index that is only sometimes named leaves the table itself to be read.
    if (index && optionsOf(input).some((option) => optionsOf(entry(option, "IndexName") ?? UNDEFINED).some(isNothing)))
      record(action, resource);
  }
}

const COMMAND = /^@aws-sdk\/(?:client|lib)-([\w-]+)\.(\w+)Command(?:\(\))?$/;

function recordCommand(machine: Machine, path: string, input: Value | undefined, site: Site): void {
  const [, service, operation] = path.match(COMMAND) ?? [];
  if (service) recordCall(machine, site, serviceOf(service), operation!, input);
}

const send: CallRule = (machine, { positional, site }) => {
  for (const command of positional.flatMap(optionsOf)) {
    if (command.kind === "external") recordCommand(machine, command.path, command.invocation?.positional[0], command.site ?? site);
  }
};

const NOT_AN_OPERATION = /^(send|destroy|close|on|from|promise|can_paginate|get_paginator|get_waiter|[A-Z_]\w*)$/;

const clientMethod: CallRule = (machine, { positional, site }, callee, [, service, operation]) => {
  if (NOT_AN_OPERATION.test(operation!)) return;
  const isSigning = operation!.startsWith("getSignedUrl");
  const input = positional[isSigning || operation === "waitFor" ? 1 : 0];
  // Version 2 lets a client carry its table or bucket.
  const bound = lineage(callee)
    .map((step) => entry(step.invocation?.positional[0], "params"))
    .find(Boolean);
  const merged = bound && input ? union([input, bound]) : input;
  recordCall(
    machine,
    site,
    serviceOf(service!),
    isSigning ? (defaultString(positional[0]) ?? "getObject") : operation!.replace(/Async$/, ""),
    merged,
  );
};

function boto3Call(machine: Machine, invocation: Invocation, callee: External, [, method]: RegExpMatchArray): void {
  const { positional, named, site } = invocation;
  const steps = lineage(callee);
  const madeBy = (pattern: RegExp): Invocation | undefined =>
    steps.find(({ path, invocation: made }) => made && pattern.test(path))?.invocation;
  const service = serviceOf(defaultString(argument(madeBy(/\.(client|create_client|resource)\(\)$/), 0, "service_name")) ?? "unknown");
  if (NOT_AN_OPERATION.test(method!)) return;

  const owner = madeBy(/\.(Table|Bucket|Queue|Topic)\(\)$/) ?? madeBy(/\.Object\(\)$/);
  const own = callee.path.includes(".meta.client.") ? undefined : argument(owner, 0, "name", "url", "arn", "bucket_name");
  const input = machine.dict(named, true);
  if (/^(upload|download)_file/.test(method!) && !own)
    input.props.set("Bucket", argument(invocation, method!.startsWith("upload") ? 1 : 0, "Bucket") ?? UNKNOWN);
  if (method === "copy") input.props.set("CopySource", argument(invocation, 0, "CopySource") ?? UNKNOWN);
  if (method === "copy" && !own) input.props.set("Bucket", argument(invocation, 1, "Bucket") ?? UNKNOWN);
  if (method === "generate_presigned_post") input.props.set("Bucket", argument(invocation, 0, "Bucket") ?? UNKNOWN);
  if (method === "generate_presigned_url") {
    for (const operation of patternsOf(argument(invocation, 0, "ClientMethod")))
      recordCall(machine, site, service, operation === "*" ? "get_object" : operation, argument(invocation, 1, "Params"));
    return;
  }
  const indirect = /^(paginate|wait)$/.test(method!) ? defaultString(madeBy(/\.get_(paginator|waiter)\(\)$/)?.positional[0]) : undefined;
  const operation = method === "delete" && service === "dynamodb" ? "delete_table" : (indirect ?? method!);
  recordCall(machine, site, service, operation, invocation.isOpen && positional.length === 0 && named.size === 0 ? UNKNOWN : input, own);
}

/** A guard that looks a missing credential up, with or without a prefix such as `SESSION#`, finds nothing. */
const isBlankKey = (key: Value | undefined): boolean =>
  key?.kind === "dict" && [...key.props.values()].some((part) => isBlank(part) || Boolean(knownString(part)?.endsWith("#")));

const MADE_BY: Record<string, [kind: string, field: string]> = {
  create_table: ["Table", "TableName"],
  create_topic: ["Topic", "Name"],
  create_bucket: ["Bucket", "Bucket"],
};

const BOTO3 =
  /^(?:aio)?boto(?:3|core)(?:\.\w+(?:\(\))?)*?\.(?:client|create_client|resource)\(\)(?:\.(?:[A-Z]\w+\(\)|meta\.client|objects|tables|(?:all|filter|limit|page_size|pages|receive_messages)\(\)(?:\[\])?|get_paginator\(\)|get_waiter\(\)))*\.(\w+)$/;

/** A table, a queue's URL or a topic's ARN that AWS was asked for stands for the name that it was asked with. */
function askedName(member: External, field: string): Value | undefined {
  const names = lineage(member).map(({ invocation }) => {
    const [first] = invocation?.positional ?? [];
    return invocation?.named.get(field) ?? entry(first?.kind === "external" ? first.invocation?.positional[0] : first, field);
  });
  return names.find(Boolean);
}

export const aws: Library = {
  members: [
    // The SDK's enums have their own names as values.
    [/\.(?:KeyType|ScalarAttributeType|ProjectionType|StreamViewType|BillingMode)\.([A-Z_]+)$/, (_, __, [, name]) => constant(name)],
    [
      /\(\)\.Table(Description)?\.TableName$/,
      (_, __, ___, member) => askedName(member, "TableName") ?? argument(member.parent?.parent?.invocation, 0),
    ],
    [/\(\)\.(QueueUrl|TopicArn)$/, (_, __, ___, member) => askedName(member, member.path.endsWith("Url") ? "QueueName" : "Name")],
    [/^(?:aio)?boto3.*\.(Queue\(\)\.url|Topic\(\)\.arn)$/, (_, __, ___, member) => argument(member.parent?.invocation, 0, "url", "arn")],
    [
      /^(?:aio)?boto3.*\.Object\(\)\.(content_\w+|e_tag|last_modified|metadata)$/,
      (machine, site, _, member) => {
        const made = lineage(member).findLast(({ path }) => /\.(Bucket|Object)\(\)$/.test(path));
        recordCall(machine, site, "s3", "head_object", undefined, argument(made?.invocation, 0, "name", "bucket_name"));
        return UNKNOWN;
      },
    ],
    [
      /^(?:aio)?boto3.*\.(Queue|Topic)\(\)\.attributes$/,
      (machine, site, [, kind], member) => {
        const own = argument(member.parent?.invocation, 0, "url", "arn");
        recordCall(machine, site, kind === "Queue" ? "sqs" : "sns", `Get${kind}Attributes`, undefined, own);
        return UNKNOWN;
      },
    ],
    [/^(?:aio)?boto3.*\.(Table|Bucket)\(\)\.(table_)?name$/, (_, __, ___, member) => argument(member.parent?.invocation, 0, "name")],
    [
      // boto3 loads these when they are first read.
      /^(?:aio)?boto3.*\.Table\(\)\.(table_(status|arn|id|size_bytes)|item_count|key_schema|attribute_definitions|creation_date_time|(global|local)_secondary_indexes|billing_mode_summary|provisioned_throughput)$/,
      (machine, site, _, member) => {
        recordCall(machine, site, "dynamodb", "describe_table", undefined, argument(member.parent?.invocation, 0, "name"));
        return UNKNOWN;
      },
    ],
  ],
  packages: /^(@aws-sdk\/.*|aws-sdk|(aio)?boto(3|core))$/,
  calls: [
    // A command that a request makes is counted there, in case it is sent by a client that cannot be followed.
    [
      COMMAND,
      (machine, { positional, site }, callee) => void (machine.atStartup || recordCommand(machine, callee.path, positional[0], site)),
    ],
    [/^@aws-sdk\/.*\.(send|getSignedUrl)$/, send],
    [
      /^@aws-sdk\/(?:client|lib)-([\w-]+)\.(?:paginate|waitUntil)(\w+)$/,
      (machine, { positional, site }, _, [, service, operation]) =>
        recordCall(machine, site, serviceOf(service!), operation!, positional[1]),
    ],
    [
      /^@aws-sdk\/lib-storage\.Upload$/,
      (machine, { positional: [options], site }) => {
        for (const operation of entry(options, "tags") ? ["Upload", "PutObjectTagging"] : ["Upload"])
          recordCall(machine, site, "s3", operation, entry(options, "params"));
      },
    ],
    [
      /^@aws-sdk\/s3-presigned-post\.createPresignedPost$/,
      (machine, { positional, site }) => recordCall(machine, site, "s3", "PutObject", positional[1]),
    ],
    [
      /^@aws-sdk\/(?:client|lib)-(?!storage)([\w-]+)\.\w+(?<!Command|Exception)(?:\.from)?\(\)\.(\w+)$/,
      (machine, invocation, callee, match) =>
        /\.[a-z]\w*\(\)\.\w+$/.test(callee.path.replace(".from()", "()")) ? undefined : clientMethod(machine, invocation, callee, match),
    ],
    [/^aws-sdk(?:\.|\/clients\/)(?!Config|Credentials|Endpoint)(\w+)(?:\.DocumentClient)?\(\)\.(\w+)$/, clientMethod],
    [
      /^(?:aio)?boto3.*\.get_item$/,
      (machine, { named }) => (machine.isProbing && isBlankKey(named.get("Key")) ? machine.dict([], true) : undefined),
    ],
    [BOTO3, boto3Call],
    [/\.__aenter__$/, (_, __, callee) => callee.parent],
    [
      /^(?:aio)?boto3.*\.(create_table|get_queue_by_name|(?<=resource\(\)\.)create_(?:queue|topic|bucket))$/,
      // These return the resource that they name.
      (machine, { named, site }, callee, [, method]) => {
        const [kind, field] = MADE_BY[method!] ?? ["Queue", "QueueName"];
        return machine.extend(callee.parent!, `.${kind}()`, { positional: [named.get(field) ?? UNKNOWN], named: new Map(), site });
      },
    ],
  ],
};
