AWSTemplateFormatVersion: "2010-09-09"
Description: Jumpseat's events, from IoT Core through Kinesis and Firehose to S3, with Athena on top

Parameters:
  Database:
    Type: String
    Default: jumpseat
    AllowedPattern: "[a-z][a-z0-9_]{0,63}"
    Description: The Glue database to make
  KeepDays:
    Type: Number
    Default: 30
    MinValue: 2
    Description: How long deliveries stay

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            ExpirationInDays: !Ref KeepDays
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}
          # No wipe reaches the results of queries, so they go soon.
          - Status: Enabled
            Prefix: athena/
            ExpirationInDays: 1

  Stream:
    Type: AWS::Kinesis::Stream
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      StreamModeDetails: {StreamMode: ON_DEMAND}
      StreamEncryption: {EncryptionType: KMS, KeyId: alias/aws/kinesis}

  # The topic, which the devices' policy guards, says who sent a batch. The batch itself does not.
  Rule:
    Type: AWS::IoT::TopicRule
    Properties:
      TopicRulePayload:
        AwsIotSqlVersion: "2016-03-23"
        Sql: >-
          SELECT topic(2) AS device, timestamp() AS received_ms, era, events
          FROM 'jumpseat/+/events'
        Actions:
          - Kinesis:
              StreamName: !Ref Stream
              PartitionKey: ${topic(2)}
              RoleArn: !GetAtt RuleRole.Arn
        ErrorAction:
          S3:
            BucketName: !Ref Bucket
            Key: failed/rule/${timestamp()}-${newuuid()}.json
            RoleArn: !GetAtt RuleRole.Arn

  # AWS acknowledges a message that no rule reads, so a device keeps a batch until this receipt.
  ReceiptRule:
    Type: AWS::IoT::TopicRule
    DependsOn: [Rule, Delivery]
    Properties:
      TopicRulePayload:
        AwsIotSqlVersion: "2016-03-23"
        Sql: SELECT clientToken FROM 'jumpseat/+/events'
        Actions:
          - Republish:
              Topic: jumpseat/${topic(2)}/events/accepted
              Qos: 1
              RoleArn: !GetAtt RuleRole.Arn

  RuleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: iot.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: kinesis:PutRecord
                Resource: !GetAtt Stream.Arn
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub ${Bucket.Arn}/failed/rule/*
              - Effect: Allow
                Action: iot:Publish
                Resource: !Sub arn:${AWS::Partition}:iot:${AWS::Region}:${AWS::AccountId}:topic/jumpseat/*/events/accepted

  Delivery:
    Type: AWS::KinesisFirehose::DeliveryStream
    Properties:
      DeliveryStreamType: KinesisStreamAsSource
      KinesisStreamSourceConfiguration:
        KinesisStreamARN: !GetAtt Stream.Arn
        RoleARN: !GetAtt DeliveryRole.Arn
      ExtendedS3DestinationConfiguration:
        BucketARN: !GetAtt Bucket.Arn
        RoleARN: !GetAtt DeliveryRole.Arn
        Prefix: raw/
        ErrorOutputPrefix: failed/firehose/
        CompressionFormat: GZIP
        BufferingHints: {IntervalInSeconds: 60, SizeInMBs: 16}
        # Athena reads a record a line, and the rule's output has no newline.
        ProcessingConfiguration:
          Enabled: true
          Processors:
            - Type: AppendDelimiterToRecord

  DeliveryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: firehose.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: deliver
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action:
                  - kinesis:DescribeStream
                  - kinesis:GetRecords
                  - kinesis:GetShardIterator
                  - kinesis:ListShards
                Resource: !GetAtt Stream.Arn
              - Effect: Allow
                Action:
                  - s3:AbortMultipartUpload
                  - s3:GetBucketLocation
                  - s3:GetObject
                  - s3:ListBucket
                  - s3:ListBucketMultipartUploads
                  - s3:PutObject
                Resource:
                  - !GetAtt Bucket.Arn
                  - !Sub ${Bucket.Arn}/*

  Catalogue:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput: {Name: !Ref Database}

  Batches:
    Type: AWS::Glue::Table
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref Catalogue
      TableInput:
        Name: batches
        TableType: EXTERNAL_TABLE
        PartitionKeys:
          - {Name: arrival, Type: string}
        Parameters:
          classification: json
          projection.enabled: "true"
          projection.arrival.type: date
          projection.arrival.format: yyyy/MM/dd
          projection.arrival.range: !Sub NOW-${KeepDays}DAYS,NOW
          projection.arrival.interval: "1"
          projection.arrival.interval.unit: DAYS
          storage.location.template: !Sub s3://${Bucket}/raw/${!arrival}/
        StorageDescriptor:
          Location: !Sub s3://${Bucket}/raw/
          InputFormat: org.apache.hadoop.mapred.TextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo:
            SerializationLibrary: org.openx.data.jsonserde.JsonSerDe
            Parameters: {ignore.malformed.json: "true"}
          Columns:
            - {Name: device, Type: string}
            - {Name: received_ms, Type: bigint}
            - {Name: era, Type: bigint}
            - Name: events
              Type: "array<struct<\
                schema:int,id:string,release:string,reasons:array<string>,about:string,\
                flagged_before:boolean,time_ms:bigint,age_ms:bigint,after_ms:bigint,origin:string,\
                relevance:double,support:double,latency_ms:int,spoken:boolean,question:string,\
                answer:string,passage:string,file:string,section:string,page:int>>"

  WorkGroup:
    Type: AWS::Athena::WorkGroup
    Properties:
      Name: !Ref Database
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        ResultConfiguration:
          OutputLocation: !Sub s3://${Bucket}/athena/

  View:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: Make the events view
      Description: Run once. The view has each event once, less what a device has wiped
      Database: !Ref Catalogue
      WorkGroup: !Ref WorkGroup
      QueryString: |
        CREATE OR REPLACE VIEW events AS
        SELECT * FROM (
          SELECT device, e.id, e.release, e.origin, e.reasons, e.relevance, e.support,
            e.latency_ms, e.question, e.answer, e.section, e.page,
            from_unixtime(coalesce(received_ms - e.age_ms, e.time_ms, received_ms) / 1000) AS asked,
            e.about IS NULL AS is_answer,
            cardinality(e.reasons) > 0 AND NOT coalesce(e.flagged_before, false) AS flagged,
            e.about IS NULL AND contains(e.reasons, 'declined') AS declined,
            row_number() OVER (PARTITION BY device, e.id ORDER BY received_ms) AS nth
          FROM (SELECT *, max(era) OVER (PARTITION BY device) AS latest FROM batches)
          CROSS JOIN UNNEST(events) AS t (e)
          WHERE era = latest
        ) WHERE nth = 1

Outputs:
  Firehose:
    Description: For `jumpseat fleet configure FLEET --firehose`
    Value: !Sub s3://${Bucket}/raw
  AthenaWorkGroup:
    Description: For QuickSight's Athena data source
    Value: !Ref WorkGroup
