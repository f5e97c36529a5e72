import assert from "node:assert/strict";

export const claimsOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1]!, "base64url").toString());

/** A client of the local stack's user pool. A refusal comes back as `{ __type, message }`. */
export class CognitoClient {
  constructor(private readonly url: string) {}

  async call(operation: string, input: object) {
    const response = await fetch(this.url, {
      method: "POST",
      headers: { "content-type": "application/x-amz-json-1.1", "x-amz-target": `AWSCognitoIdentityProviderService.${operation}` },
      body: JSON.stringify({ ClientId: "localuserpoolclient", ...input }),
    });
    return JSON.parse(await response.text());
  }

  signUp(Username: string, Password: string, profile: object = {}, more: object = {}) {
    return this.call("SignUp", { Username, Password, ClientMetadata: { profile: JSON.stringify(profile) }, ...more });
  }

  signIn(USERNAME: string, PASSWORD: string) {
    return this.call("InitiateAuth", { AuthFlow: "USER_PASSWORD_AUTH", AuthParameters: { USERNAME, PASSWORD } });
  }

  async tokens(name: string, password: string): Promise<{ IdToken: string; AccessToken: string; RefreshToken: string }> {
    const answer = await this.signIn(name, password);
    assert.ok(answer.AuthenticationResult, `${name} cannot sign in: ${answer.message}`);
    return answer.AuthenticationResult;
  }
}
