// The API reference: Swagger UI over the server's own OpenAPI file.

import {get, parseExactly, SERVER} from './api.js';
import {byId, div} from './dom.js';
import {load} from './libraries.js';
import {authorization} from './session.js';
import {randomVector} from './vectors.js';

/** The collection that the reference on the page is for. Typed requests stay until it changes. */
let shownFor;

export async function showReference({collection, info, signal}) {
  const subject = `${collection}/${info?.dimensions}`;
  if (shownFor === subject) return;
  shownFor = undefined;
  const domNode = div('');
  byId('reference').replaceChildren(domNode);
  const [spec] = await Promise.all([
    get('openapi.json', {signal}),
    load('swagger-ui/swagger-ui.css'),
    load('swagger-ui/swagger-ui-bundle.js'),
  ]);
  signal.throwIfAborted();
  if (info) fitExamples(spec, collection, info);
  shownFor = subject;
  SwaggerUIBundle({
    domNode,
    spec: {...spec, servers: [{url: SERVER}]},
    plugins: [{wrapComponents: {responseBody: withExactNumbers}}],
    validatorUrl: null,
    defaultModelsExpandDepth: 0,
    // "Try it out" sends the console's key, which stays out of the curl command on screen.
    showMutatedRequest: false,
    requestInterceptor: request => ({...request, headers: {...authorization(), ...request.headers}}),
  });
}

/** Swagger UI rounds long numbers when it indents JSON, so it is given the reply as indented text. */
const withExactNumbers = (ResponseBody, {React}) => props => {
  if (!/^application\/json/.test(props.contentType)) return React.createElement(ResponseBody, props);
  const content = JSON.stringify(parseExactly(props.content), null, 2);
  return React.createElement(ResponseBody, {...props, content, contentType: 'text/plain'});
};

/** Gives the examples a collection's name and dimensions, so that they run as they are. */
function fitExamples({paths, components: {parameters, schemas}}, collection, {dimensions, metric, bits}) {
  const vector = randomVector(dimensions);
  schemas.Vector.example = vector;
  schemas.SearchRequest.example = {k: 10, vector};
  schemas.RerankRequest.example = {ids: ['a'], vector};
  schemas.CollectionSettings.example = {dimensions, metric, bits};
  paths['/collections/{name}/bulk'].post.requestBody.content['application/x-ndjson'].example =
    `${JSON.stringify({id: 'example', vector})}\n`;
  // The name of a collection to drop must be typed.
  paths['/collections/{name}'].delete.parameters = [{...parameters.name, example: ''}];
  parameters.name.example = collection;
}
