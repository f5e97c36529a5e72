AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A facade that moves traffic from a monolith to its migration, route by route.

Parameters:
  LegacyUrl:
    Type: String
    AllowedPattern: ^https?://.+
    Description: The monolith's own address, and not the one that now leads to this facade.
  NewUrl:
    Type: String
    AllowedPattern: ^https?://.+
    Description: The address of the migrated stack.
  NewStackName:
    Type: String
    Description: The name of the migrated stack, in this Region. Leave its own schedules disabled.
  SecretId:
    Type: String
    Description: A Secrets Manager secret, a JSON object with ROLLOUT_TOKEN and ROLLOUT_JOB_TOKEN of 16 characters or more.
  People:
    Type: String
    AllowedPattern: ^([\w.@-]+:[0-9a-f]{64}(,|$))*$
    Default: ""
    Description: Who may approve and promote, as `samshift rollout token` prints it, with commas between. Empty lets ROLLOUT_TOKEN do so.

Globals:
  Function:
    Runtime: nodejs24.x
    CodeUri: .
    MemorySize: 1024
    Timeout: 29
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        LEGACY_URL: !Ref LegacyUrl
        NEW_URL: !Ref NewUrl
        NEW_STACK_NAME: !Ref NewStackName
        TABLE_NAME: !Ref Table
        QUEUE_URL: !Ref Reports

Resources:
  Proxy:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-proxy
      Handler: src/handlers.proxy
      Policies:
        - Statement:
            - { Effect: Allow, Action: [dynamodb:GetItem], Resource: !GetAtt Table.Arn }
            - { Effect: Allow, Action: [sqs:SendMessage], Resource: !GetAtt Reports.Arn }
      Events:
        Default:
          Type: HttpApi
          Properties: { ApiId: !Ref Api }
    Metadata: &bundle
      BuildMethod: esbuild
      BuildProperties: { EntryPoints: [src/handlers.ts], Target: node20, Sourcemap: false }

  Monitor:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-monitor
      Handler: src/handlers.monitor
      Timeout: 45
      Policies:
        - Statement:
            - { Effect: Allow, Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem], Resource: !GetAtt Table.Arn }
      Events:
        Reports:
          Type: SQS
          Properties:
            Queue: !GetAtt Reports.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]
    Metadata: *bundle

  Control:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-control
      Handler: src/handlers.control
      Environment:
        Variables:
          PEOPLE: !Ref People
          ROLLOUT_TOKEN: !Sub "{{resolve:secretsmanager:${SecretId}:SecretString:ROLLOUT_TOKEN}}"
          ROLLOUT_JOB_TOKEN: !Sub "{{resolve:secretsmanager:${SecretId}:SecretString:ROLLOUT_JOB_TOKEN}}"
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:Scan]
              Resource: !GetAtt Table.Arn
      Events:
        Read:
          Type: HttpApi
          Properties: { ApiId: !Ref Api, Method: GET, Path: /_rollout/state }
        Write:
          Type: HttpApi
          Properties: { ApiId: !Ref Api, Method: PUT, Path: /_rollout/state }
        Turn:
          Type: HttpApi
          Properties: { ApiId: !Ref Api, Method: POST, Path: "/_rollout/jobs/{job}" }
        Run:
          Type: HttpApi
          Properties: { ApiId: !Ref Api, Method: POST, Path: /_rollout/runs }
    Metadata: *bundle

  # It has each job's schedule, and starts the migrated function when the job's switch says so.
  Jobs:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-jobs
      Handler: src/handlers.jobs
      Policies:
        - Statement:
            - { Effect: Allow, Action: [dynamodb:GetItem, dynamodb:UpdateItem], Resource: !GetAtt Table.Arn }
    Metadata: *bundle

  Api:
    Type: AWS::Serverless::HttpApi

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: id, AttributeType: S }]
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }

  # A shadowed request is here with its credentials, so messages are encrypted and not kept for long.
  Reports:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 3600
      VisibilityTimeout: 270
      RedrivePolicy: { deadLetterTargetArn: !GetAtt DeadReports.Arn, maxReceiveCount: 5 }

  DeadReports:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 86400

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

Outputs:
  Url:
    Description: Point your clients here.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
