/** Empties and reads back a throwaway database. */
import { startMongo, startPostgres } from "./databases";
import type { DatabaseKind } from "./settings";

/** Rows as JSON, by table. */
export type Tables = Record<string, unknown[]>;

export interface DatabaseClient {
  /** Its connection string. */
  url: string;
  reset(): Promise<void>;
  dump(): Promise<Tables>;
  close(): Promise<void>;
}

export const openDatabase = (kind: DatabaseKind): Promise<DatabaseClient> => (kind === "mongodb" ? openMongo() : openPostgres());

async function openMongo(): Promise<DatabaseClient> {
  const { MongoClient } = await import("mongodb");
  const server = await startMongo();
  const client = new MongoClient(server.url);
  // The app may name a database of its own, whatever the connection string says.
  async function databases() {
    const listed = await client.db().admin().listDatabases({ nameOnly: true });
    return listed.databases.filter(({ name }) => !["admin", "config", "local"].includes(name)).map(({ name }) => client.db(name));
  }
  return {
    url: server.url,
    async reset() {
      for (const database of await databases()) await database.dropDatabase();
    },
    async dump() {
      const tables: Tables = {};
      for (const database of await databases()) {
        for (const collection of await database.collections()) tables[collection.collectionName] = await collection.find().toArray();
      }
      return JSON.parse(JSON.stringify(tables)) as Tables;
    },
    close: () => client.close().finally(server.stop),
  };
}

async function openPostgres(): Promise<DatabaseClient> {
  const { default: postgres } = await import("postgres");
  const server = await startPostgres();
  const url = server.url.replace(/\w+$/, "app");
  const connect = (address: string) => postgres(address, { max: 1, onnotice: () => undefined });
  const admin = connect(server.url);
  let sql = connect(url);
  return {
    url,
    async reset() {
      await sql.end();
      await admin`drop database if exists app with (force)`;
      await admin`create database app`;
      sql = connect(url);
    },
    async dump() {
      const tables: Tables = {};
      const listed = await sql`select schemaname, tablename from pg_tables where schemaname not in ('pg_catalog', 'information_schema')`;
      for (const { schemaname, tablename } of listed) {
        const rows = await sql`select to_jsonb(t) as row from ${sql(schemaname)}.${sql(tablename)} t`;
        tables[schemaname === "public" ? tablename : `${schemaname}.${tablename}`] = rows.map(({ row }) => row);
      }
      return tables;
    },
    close: () => Promise.all([sql.end(), admin.end()]).then(server.stop, server.stop),
  };
}
