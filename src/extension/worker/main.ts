import { listen } from "./listen";
import * as requests from "./requests";

listen((name, input, { progress }) => requests[name as keyof typeof requests](input, progress));
