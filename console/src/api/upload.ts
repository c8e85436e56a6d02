/** Spread into a call that takes a file as its body. The generated types call that a string. */
export const upload = (file: File) => ({
  body: "",
  bodySerializer: () => file,
  headers: { "Content-Type": "application/octet-stream" },
});

/** The same, for a file that takes a while. Only XMLHttpRequest tells how much of it has left, as a share of 1. */
export const uploadWithProgress = (file: File, onSent: (share: number) => void, signal: AbortSignal) => ({
  ...upload(file),
  fetch: (request: Request) =>
    new Promise<Response>((resolve, reject) => {
      signal.throwIfAborted();
      const xhr = new XMLHttpRequest();
      const abort = () => xhr.abort();
      signal.addEventListener("abort", abort);
      xhr.open(request.method, request.url);
      request.headers.forEach((value, name) => xhr.setRequestHeader(name, value));
      xhr.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
      xhr.onloadend = () => {
        signal.removeEventListener("abort", abort);
        const { status, statusText, responseText } = xhr;
        if (!status) return reject(new TypeError("no answer"));
        const position = xhr.getResponseHeader("Log-Position");
        resolve(new Response(responseText, { status, statusText, headers: position ? { "Log-Position": position } : {} }));
      };
      xhr.send(file);
    }),
});
