// Clouds give nodes long names that differ only at one end. A tile shows the part that differs.

const LONGEST_WHOLE_NAME = 20;
const SHORTEST_TAIL = 8;

// Returns a Map from each name to a short one that no other node has.
function shortNames(names) {
  const hosts = unlessAmbiguous(new Map(names.map((name) => [name, withoutDomain(name)])), (name) => name);
  const long = names.filter((name) => hosts.get(name).length > LONGEST_WHOLE_NAME);
  const short = new Map(hosts);
  // Names with the same first word are one family, so that a node called otherwise does not spoil it for the rest.
  for (const family of indexBy(long, (name) => [name.split(/[-.]/)[0]]).values()) {
    const start = sharedStart(family.map((name) => hosts.get(name)));
    for (const name of start ? family : []) short.set(name, `…${hosts.get(name).slice(start)}`);
  }
  return unlessAmbiguous(short, (name) => hosts.get(name));
}

function withoutDomain(name) {
  const isAddress = /^[\d.]+$/.test(name);
  return isAddress || name.length <= LONGEST_WHOLE_NAME ? name : name.split(".")[0];
}

// The length of the whole words that all of these names begin with.
function sharedStart(names) {
  const [first] = names;
  let length = Math.max(first.length - SHORTEST_TAIL, 0);
  for (const name of names) {
    while (!name.startsWith(first.slice(0, length))) length -= 1;
  }
  return first.slice(0, length).search(/[^-.]*$/);
}

function unlessAmbiguous(shortened, longerForm) {
  const users = indexBy(shortened.keys(), (name) => [shortened.get(name)]);
  return new Map([...shortened].map(([name, short]) => [name, users.get(short).length > 1 ? longerForm(name) : short]));
}
