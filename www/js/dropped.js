// The files of a drag and drop, with the contents of its folders.

import {named} from './sources.js';

/**
 * Must be called during the event: the browser empties the transfer afterwards.
 * @param {DataTransfer} transfer
 * @returns {Promise<import('./sources.js').NamedBlob[]>}
 */
export async function filesOf(transfer) {
  const items = [...transfer.items].filter(({kind}) => kind === 'file');
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return walk(entry);
    return file ? [named(file.name, file)] : [];
  });
  return (await Promise.all(found)).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<import('./sources.js').NamedBlob[]>}
 */
async function walk(entry) {
  const path = entry.fullPath.slice(1);
  const unreadable = (/** @type {Error} */ error) => {
    throw new Error(`${path}: It could not be read (${error.message}). Pack the folder as zip or tar, and drop that.`);
  };
  if (entry.isFile) {
    const file = new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [named(path, await file.catch(unreadable))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    // A folder is listed a hundred entries at a time.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject)).catch(unreadable);
    if (batch.length === 0) return (await Promise.all(found)).flat();
    found.push(...batch.map(walk));
  }
}
