/** Whether a function's schema set-up may run unasked. A database on another machine may be the live one. */
import type { Settings, Variables } from "./parameters";

const SQL_URL = /^(postgres|mysql|mariadb|mssql|sqlserver|oracle|cockroachdb)[\w+]*:\/\//i;
const NAMES_HOST = /(^|_)(DATABASE|DB|POSTGRES\w*|PG|\w*SQL|RDS)_?(\w+_)?(HOST(NAME)?|SERVER)$/i;
const ON_THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

/** With its port. Drivers let the query name another host. */
const hostIn = (url: string): string => /[?&]host(?:addr)?=([^&]*)/.exec(url)?.[1] ?? /\/\/(?:.*@)?([^/?;]*)/.exec(url)![1]!;

/** The user gave the database's address, and no variable names one elsewhere. An address in the code cannot be seen from here. */
export function isLocalDatabase(variables: Variables, { envFile, parameters }: Settings): boolean {
  const addresses = Object.entries(variables).flatMap(([name, value]) =>
    SQL_URL.test(value) || (value && NAMES_HOST.test(name)) ? [value] : [],
  );
  const given = [...Object.values(envFile), ...Object.values(parameters)];
  return (
    addresses.some((address) => given.includes(address)) &&
    addresses.every((address) => ON_THIS_MACHINE.test(SQL_URL.test(address) ? hostIn(address) : address))
  );
}
