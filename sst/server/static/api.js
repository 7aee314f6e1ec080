// The HTTP API, for one session. Paths are relative, so a proxy may mount the page anywhere.

export async function request(path, { bearer, headers, ...options } = {}) {
  const authorization = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  let response;
  try {
    response = await fetch(path, { ...options, headers: { ...headers, ...authorization } });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  }
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { code: body.code });
}

export class Session {
  static async create(choices, key) {
    const headers = { "Content-Type": "application/json" };
    const options = { method: "POST", bearer: key, headers, body: JSON.stringify(choices) };
    return new Session(await request("v1/sessions", options));
  }

  constructor({ id, token, source, targets, speakers }) {
    this.speakers = speakers;
    this.path = `v1/sessions/${id}`;
    this.token = token;
    this.languages = [source, ...targets];
  }

  describe() {
    return request(this.path);
  }

  upload(file) {
    const headers = { "Content-Type": "application/octet-stream" };
    return request(`${this.path}/audio`, { method: "POST", bearer: this.token, headers, body: file });
  }

  end({ discard = false } = {}) {
    const options = { method: "POST", bearer: this.token, keepalive: true };
    return request(`${this.path}/end?discard=${discard}`, options);
  }

  nameSpeaker(slot, name, remember) {
    const headers = { "Content-Type": "application/json" };
    const options = { method: "PUT", bearer: this.token, headers, body: JSON.stringify({ name, remember }) };
    return request(`${this.path}/speakers/${slot}`, options);
  }

  socketUrl(rate, offset) {
    const url = new URL(`${this.path}/audio`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    url.search = new URLSearchParams({ token: this.token, rate, offset });
    return url;
  }
}
