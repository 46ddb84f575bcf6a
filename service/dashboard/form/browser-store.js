// Values that outlast a reload. They are in IndexedDB, since localStorage holds no files and only a few megabytes.

const TABLE = "work";

/** Behind a proxy, services that share an address differ in their paths. */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open(`sentsift ${location.pathname}`);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** Undefined if nothing is kept under this name. */
export function kept(name) {
  return transact("readonly", (table) => table.get(name));
}

export function keep(name, value) {
  return transact("readwrite", (table) => table.put(value, name));
}

async function transact(mode, makeRequest) {
  const transaction = (await database).transaction(TABLE, mode);
  const request = makeRequest(transaction.objectStore(TABLE));
  transaction.commit(); // at once, or a reload that follows could undo it
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}
