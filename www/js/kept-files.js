// Keeps the files of open runs in this browser, so that a reload can read them again.

/**
 * @typedef {import('./sources.js').NamedBlob & {stamp?: string}} StampedBlob
 */

/** Keeping a file copies it, which for more would take long and fill the disk. */
const MAX_KEPT_BYTES = 512 << 20;
const STORE = 'files';

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * Gives nothing where the browser refuses, as it may in a private window or on a full disk. A reload then asks for the
 * files again.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} use
 * @returns {Promise<T | undefined>}
 */
async function transact(mode, use) {
  try {
    database ??= new Promise((resolve, reject) => {
      const opening = indexedDB.open('tracedrop');
      opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
      opening.onsuccess = () => resolve(opening.result);
      opening.onerror = () => reject(opening.error);
    });
    const transaction = (await database).transaction(STORE, mode);
    const request = use(transaction.objectStore(STORE));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch {
    return undefined;
  }
}

/** @param {StampedBlob[]} files */
export const bytesOf = (files) => files.reduce((sum, {size}) => sum + size, 0);

/**
 * @param {string} key
 * @param {StampedBlob[]} files
 */
export async function keep(key, files) {
  const fits = bytesOf(files) <= MAX_KEPT_BYTES;
  await transact('readwrite', (store) => /** @type {IDBRequest} */ (fits ? store.put(files, key) : store.delete(key)));
}

/**
 * @param {string} key
 * @returns {Promise<StampedBlob[] | undefined>}
 */
export async function kept(key) {
  /** @type {StampedBlob[] | undefined} */
  const files = await transact('readonly', (store) => store.get(key));
  // Some browsers keep only a reference to a file on disk, which can no longer be read once that file has changed.
  const readings = files?.map(({root}) => root.slice(0, 1).arrayBuffer()) ?? [];
  return Promise.all(readings).then(() => files, () => undefined);
}

/** @param {(key: string) => boolean} isNeeded */
export async function keepOnly(isNeeded) {
  await transact('readwrite', (store) => {
    const keys = store.getAllKeys();
    keys.onsuccess = () => {
      for (const key of keys.result) {
        if (!isNeeded(String(key))) store.delete(key);
      }
    };
    return keys;
  });
}
