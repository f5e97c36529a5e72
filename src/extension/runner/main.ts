import { listen } from "../worker/listen";
import * as runs from "./runs";

listen((name, input, link) => runs[name as keyof typeof runs](input, link));
