import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';

/**
 * The program that an environment variable names, or else the first of these on the PATH.
 * @param {string} variable
 * @param {string[]} names
 */
export function findProgram(variable, names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const program = process.env[variable] ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!program) throw new Error(`${names[0]} is not on the PATH. Install it, or set ${variable} to its program.`);
  return program;
}
